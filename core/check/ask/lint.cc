#include "core/check/ask/lint.h"

#include "absl/strings/str_cat.h"
#include "core/check/ask/check.h"
#include "core/sql/syntax/tokens.h"

namespace tablecheck::query {
namespace {

std::vector<Place> StatementsOf(std::string_view script, const Dialect& dialect) {
  std::vector<Place> statements;
  for (Tokens tokens(script, "", dialect.brackets_quote_names);
       tokens.Peek().kind != Token::Kind::kEnd;) {
    if (tokens.Take(";")) continue;
    const size_t start = tokens.position();
    while (!tokens.Peek().Is(";") && tokens.Peek().kind != Token::Kind::kEnd) tokens.Next();
    statements.push_back(tokens.PlaceFrom(start));
  }
  return statements;
}

}  // namespace

absl::StatusOr<std::vector<Linted>> Lint(std::span<const std::string> scripts,
                                         v1::QueryQuestion question, const Files& files,
                                         const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<std::vector<Linted>> {
    TC_ASSIGN_OR_RETURN(const Options options, Options::Read(question));
    Inputs inputs(options.own_options);
    TC_RETURN_IF_ERROR(inputs.Load(files, options));
    TC_RETURN_IF_ERROR(inputs.Drain());
    const auto check = [&]() -> absl::StatusOr<Verdict> {
      TC_ASSIGN_OR_RETURN(Question parsed, Question::Parse(question));
      parsed.only_warns = true;
      return Check(parsed, inputs, resources);
    };
    std::vector<Linted> all;
    for (const std::string& script : scripts) {
      Linted& linted = all.emplace_back();
      for (const Place& statement : StatementsOf(script, *options.dialect)) {
        // So that each place in it is the one that it has in the script.
        const Note start = statement.Warn("", "");
        question.set_sql(absl::StrCat(std::string(start.line - 1, '\n'),
                                      std::string(start.column - 1, ' '), statement.part));
        const absl::StatusOr<Verdict> verdict = check();
        if (!verdict.ok()) {
          linted.refusals.emplace_back(start, verdict.status());
          continue;
        }
        std::ranges::copy_if(verdict->notes, std::back_inserter(linted.warnings),
                             [](const Note& note) { return !note.warning.empty(); });
      }
      std::ranges::stable_sort(linted.warnings, {},
                               [](const Note& note) { return std::pair(note.line, note.column); });
    }
    return all;
  });
}

}  // namespace tablecheck::query
