#include "core/engine/functions/patterns.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/engine/functions/characters.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/engine/functions/rows.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

using Regex = std::shared_ptr<const RE2>;

absl::StatusOr<Regex> Compile(const std::string& pattern, bool ignores_case,
                              bool is_of_re2 = false) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_dot_nl(!is_of_re2);
  options.set_longest_match(!is_of_re2);
  options.set_case_sensitive(!ignores_case);
  options.set_max_mem(1 << 20);
  auto regex = std::make_shared<const RE2>(pattern, options);
  if (regex->ok()) return regex;
  return Refusal(kUnsupportedSql, "",
                 absl::StrCat("the pattern ", Quote(pattern),
                              " cannot be used: ", Shorten(regex->error(), 80)));
}

// A match cannot be stopped, and at worst takes a step for each byte and each instruction.
absl::Status CheckCost(const RE2& regex, std::string_view text) {
  constexpr int64_t kMaxSteps = 1 << 25;
  const int64_t most = kMaxSteps / std::max(regex.ProgramSize(), 1);
  if (std::ssize(text) <= most) return Work::Check();
  return Refusal(
      kLimitExceeded, "",
      absl::StrCat("this pattern can be matched against at most ", most, " bytes of text"));
}

class LikePattern {
 public:
  static absl::StatusOr<LikePattern> Parse(std::string_view text, std::string_view escape) {
    if (CountCodePoints(escape) > 1) {
      return Refusal(kInvalidValue, "", "ESCAPE takes one character, or none");
    }
    LikePattern pattern;
    std::string regex;
    bool has_underscore = false;
    while (!text.empty()) {
      std::string_view character = TakeCharacters(text, 1);
      const bool is_escaped = character == escape;
      if (is_escaped) character = TakeCharacters(text, 1);
      if (character.empty()) {
        return Refusal(kInvalidValue, "", "a LIKE pattern cannot end in its escape character");
      }
      if (is_escaped || (character != "%" && character != "_")) {
        pattern.parts_.back() += character;
        regex += RE2::QuoteMeta(character);
      } else {
        pattern.parts_.emplace_back();
        has_underscore |= character == "_";
        regex += character == "_" ? "." : ".*";
      }
    }
    if (has_underscore) {
      TC_ASSIGN_OR_RETURN(pattern.regex_, Compile(regex, /*ignores_case=*/false));
    }
    return pattern;
  }

  const RE2* regex() const { return regex_.get(); }

  bool Matches(std::string_view text) const {
    Work::PollSometimes();
    if (regex_) return RE2::FullMatch(text, *regex_);
    if (parts_.size() == 1) return text == parts_[0];
    if (!absl::ConsumePrefix(&text, parts_.front()) || !absl::ConsumeSuffix(&text, parts_.back())) {
      return false;
    }
    for (size_t i = 1; i + 1 < parts_.size(); ++i) {
      const size_t start = FindText(text, parts_[i]);
      if (start == kNowhere) return false;
      text.remove_prefix(start + parts_[i].size());
    }
    return true;
  }

 private:
  std::vector<std::string> parts_{1};  // What stands between the percent signs.
  Regex regex_;                        // In their place, if there is an underscore.
};

// Which part of a match goes to which group differs too, once alternatives or lazy repeats can
// overlap. That matters only `for_parts`.
absl::StatusOr<Regex> CompileShared(const RegexText& text, bool for_parts) {
  const std::string_view pattern = text.pattern;
  const std::string_view flags = text.flags;
  const auto refuse = [&](std::string_view what) {
    return Refusal(
        kUnsupportedSql, "",
        absl::StrCat(Quote(what), " is not supported with the pattern ", Quote(pattern)));
  };
  if (flags.find_first_not_of(for_parts ? "gi" : "i") != kNowhere) return refuse(flags);
  for (size_t i = 0; i + 1 < pattern.size() && !text.is_of_re2; ++i) {
    const std::string_view pair = pattern.substr(i, 2);
    if (pair[0] == '\\') {
      if (absl::ascii_isalnum(pair[1]) && !absl::StrContains("dDsSwWAnrtf", pair[1]) &&
          !pattern.substr(i).starts_with("\\p{")) {
        return refuse(pair);
      }
      ++i;
    } else if (pair == "(?" ? !pattern.substr(i).starts_with("(?:") &&
                                  !pattern.substr(i).starts_with("(?-i:") &&
                                  (i > 0 || !pattern.starts_with("(?i)"))
                            : (pair == "[." || pair == "[=") && i > 0 && pattern[i - 1] == '[') {
      return refuse(pattern.substr(i, 3));
    } else if (for_parts && pair[1] == '?' && absl::StrContains("*+?}", pair[0])) {
      return refuse(pair);
    }
  }
  return Compile(text.pattern, absl::StrContains(flags, 'i'), text.is_of_re2);
}

absl::Status CheckGroupsArePlain(const RE2& regex) {
  static const RE2 unsure(R"(\||(?:^|[^\\])\)[*+{])");
  if (!regex.options().longest_match() || regex.NumberOfCapturingGroups() == 0 ||
      !RE2::PartialMatch(regex.pattern(), unsure)) {
    return absl::OkStatus();
  }
  return Refusal(kUnsupportedSql, "",
                 "a group cannot be taken from a pattern that has |, or that repeats a group");
}

}  // namespace

absl::StatusOr<Vector> Like(Arguments arguments) {
  const Flags valid = AllValid(arguments);
  Flags flags(arguments[0].size(), 0);
  const Cell* const texts = arguments[0].Get<Cell>().data();
  const Cell* const patterns = arguments[1].Get<Cell>().data();
  std::optional<LikePattern> pattern;
  std::string_view last;
  for (Row row{arguments}; row.index < flags.size(); ++row.index) {
    if (!valid.empty() && valid[row.index] == 0) continue;
    const std::string_view text = patterns[row.index].text();
    const bool is_same = text.size() == last.size() && (text.data() == last.data() || text == last);
    if (!pattern || !is_same) {
      absl::StatusOr<LikePattern> next = LikePattern::Parse(text, row.has(2) ? row.text(2) : "\\");
      if (!next.ok()) return AtRow(row.index, next.status());
      pattern = *std::move(next);
      last = text;
    }
    if (const RE2* regex = pattern->regex()) {
      if (const absl::Status cost = CheckCost(*regex, texts[row.index].text()); !cost.ok()) {
        return AtRow(row.index, cost);
      }
    }
    flags[row.index] = pattern->Matches(texts[row.index].text()) ? 1 : 0;
  }
  return Vector{Type::kBoolean, flags, valid};
}

bool DependsOnLetters(std::string_view pattern, bool ignores_case) {
  static const RE2 letters(R"(\\[wW]|\[:(alpha|alnum|upper|lower):\])");
  return RE2::PartialMatch(pattern, letters) ||
         (ignores_case && !std::ranges::all_of(pattern, absl::ascii_isascii));
}

// RE2's own rule is a mixture: every letter has a case, and only ASCII's are in its classes.
absl::StatusOr<std::string> WithLetters(std::string_view pattern, bool ignores_case,
                                        Letters letters) {
  constexpr auto kClasses = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\\w", R"(\p{L}\p{Nd}_)"},
      {"[:alpha:]", R"(\p{L})"},
      {"[:alnum:]", R"(\p{L}\p{Nd})"},
      {"[:upper:]", R"(\p{Lu})"},
      {"[:lower:]", R"(\p{Ll})"},
  });
  const auto refuse = [&](std::string_view what) {
    return Refusal(
        kUnsupportedSql, "",
        absl::StrCat(Quote(what), " is not supported with the pattern ", Quote(pattern)));
  };
  std::string result;
  std::optional<size_t> brackets;  // Where the members of the open class start in the result.
  for (std::string_view rest = pattern; !rest.empty();) {
    if (rest.starts_with("\\p") || rest.starts_with("(?-")) return refuse(rest.substr(0, 3));
    const auto* const named = std::ranges::find_if(
        kClasses, [&](const auto& each) { return rest.starts_with(each.first); });
    if (letters == Letters::kAll && named != kClasses.end()) {
      absl::StrAppend(&result, brackets ? "" : "[", named->second, brackets ? "" : "]");
      rest.remove_prefix(named->first.size());
      continue;
    }
    size_t count = rest[0] == '\\' ? 2 : 1;
    if (brackets && rest.starts_with("[:")) count = std::min(rest.find(']'), rest.size()) + 1;
    const std::string_view piece = TakeCharacters(rest, static_cast<int64_t>(count));
    const bool has_no_case =
        letters == Letters::kAscii && ignores_case && !absl::ascii_isascii(piece.back());
    if (brackets && (has_no_case || piece == "\\W")) return refuse(absl::StrCat("[", piece, "]"));
    if (letters == Letters::kAll && piece == "\\W") {
      result += R"([^\p{L}\p{Nd}_])";
    } else {
      absl::StrAppend(&result, has_no_case ? "(?-i:" : "", piece, has_no_case ? ")" : "");
    }
    if (!brackets && piece == "[") {
      brackets = result.size() + (rest.starts_with('^') ? 1 : 0);
    } else if (brackets && piece == "]" && result.size() > *brackets + 1) {
      brackets.reset();
    }
  }
  return result;
}

absl::StatusOr<Kernel> MatchingRegex(const RegexText& text) {
  TC_ASSIGN_OR_RETURN(const Regex regex, CompileShared(text, /*for_parts=*/false));
  return [regex](Arguments texts) -> absl::StatusOr<Vector> {
    absl::Status cost;
    Vector matches = TestText(texts[0], [&](std::string_view text) {
      cost.Update(CheckCost(*regex, text));
      return cost.ok() && RE2::PartialMatch(text, *regex);
    });
    TC_RETURN_IF_ERROR(cost);
    return matches;
  };
}

absl::StatusOr<Kernel> ReplacingRegex(const RegexText& text, std::string_view replacement) {
  TC_ASSIGN_OR_RETURN(const Regex regex, CompileShared(text, /*for_parts=*/true));
  const bool is_global = absl::StrContains(text.flags, 'g');
  const bool has_groups = absl::StrContains(replacement, '\\');
  if (has_groups) TC_RETURN_IF_ERROR(CheckGroupsArePlain(*regex));
  // The two also differ on an empty match that follows another.
  if (std::string unused;
      !regex->CheckRewriteString(replacement, &unused) ||
      (!text.is_of_re2 && (absl::StrContains(replacement, "\\0") ||
                           (is_global && !replacement.empty() && RE2::FullMatch("", *regex))))) {
    return Refusal(kUnsupportedSql, "",
                   absl::StrCat("replacing ", Quote(text.pattern), " by ", Quote(replacement),
                                " is not supported"));
  }
  return [=, replacement = std::string(replacement)](Arguments texts) {
    return MapToText(texts, [&](Row row, std::string& out) {
      TC_RETURN_IF_ERROR(CheckCost(*regex, row.text(0)));
      std::string text(row.text(0));
      if (is_global || has_groups) {
        TC_RETURN_IF_ERROR(CheckTextSize(Int128{text.size()} * replacement.size()));
      }
      if (is_global) {
        RE2::GlobalReplace(&text, *regex, replacement);
      } else {
        RE2::Replace(&text, *regex, replacement);
      }
      out += text;
      return absl::OkStatus();
    });
  };
}

absl::StatusOr<std::string> RegexOfSimilar(std::string_view pattern, std::string_view escape) {
  std::string regex;
  for (std::string_view rest = pattern; !rest.empty();) {
    const size_t class_end =
        rest[0] == '[' ? rest.find(']', rest.starts_with("[^") ? 3 : 2) : kNowhere;
    const std::string_view members = rest.substr(0, class_end + 1);
    const std::string_view next = TakeCharacters(rest, 1);
    const std::string_view escaped = next == escape ? TakeCharacters(rest, 1) : "";
    const bool is_unsure =
        next == escape
            ? escaped.empty() ||
                  (absl::ascii_isalnum(escaped[0]) && !absl::StrContains("dDsS", escaped)) ||
                  escaped == "\""
            : members.find_first_of("[\\", 1) != kNowhere ||
                  (!escape.empty() && absl::StrContains(members, escape));
    if (is_unsure) {
      return Refusal(kUnsupportedSql, "", "SIMILAR TO is not supported with " + Quote(pattern));
    }
    if (!members.empty()) {
      regex += members;
      rest.remove_prefix(members.size() - 1);
    } else if (!escaped.empty()) {
      regex +=
          absl::ascii_isalpha(escaped[0]) ? absl::StrCat("\\", escaped) : RE2::QuoteMeta(escaped);
    } else if (next == "%" || next == "_") {
      regex += next == "%" ? ".*" : ".";
    } else {
      absl::StrAppend(&regex, absl::StrContains("\\.^$", next) ? "\\" : "", next,
                      next == "(" ? "?:" : "");
    }
  }
  return absl::StrCat("(?s)^(?:", regex, ")$");
}

std::string RegexOfGlob(std::string_view pattern) {
  std::string regex;
  while (!pattern.empty()) {
    const size_t class_end =
        pattern[0] == '[' ? pattern.find(']', pattern.starts_with("[^") ? 3 : 2) : kNowhere;
    const std::string_view members = pattern.substr(0, class_end + 1);
    const std::string_view next = TakeCharacters(pattern, 1);
    if (!members.empty()) {
      absl::StrAppend(&regex, "[",
                      absl::StrReplaceAll(members.substr(1), {{"\\", "\\\\"}, {"[", "\\["}}));
      pattern.remove_prefix(members.size() - 1);
    } else if (next == "*" || next == "?") {
      regex += next == "*" ? ".*" : ".";
    } else {
      // A class that is never closed matches nothing.
      regex += next == "[" ? R"([^\s\S])" : RE2::QuoteMeta(next);
    }
  }
  return absl::StrCat("(?s)^", regex, "$");
}

absl::StatusOr<Kernel> ExtractingRegex(const RegexText& text, std::optional<int64_t> wanted) {
  TC_ASSIGN_OR_RETURN(const Regex regex, CompileShared(text, /*for_parts=*/true));
  TC_RETURN_IF_ERROR(CheckGroupsArePlain(*regex));
  const int group_count = regex->NumberOfCapturingGroups();
  if (wanted && (*wanted < 0 || *wanted > group_count)) {
    return Refusal(kInvalidValue, "", absl::StrCat(Quote(text.pattern), " has no group ", *wanted));
  }
  const auto group = static_cast<int>(wanted.value_or(std::min(group_count, 1)));
  return [regex, group](Arguments texts) -> absl::StatusOr<Vector> {
    Flags is_absent(texts[0].size(), 0);
    TC_ASSIGN_OR_RETURN(const Vector parts, MapToText(texts, [&](Row row, std::string& out) {
                          std::vector<std::string_view> found(group + 1);
                          const std::string_view text = row.text(0);
                          TC_RETURN_IF_ERROR(CheckCost(*regex, text));
                          regex->Match(text, 0, text.size(), RE2::UNANCHORED, found.data(),
                                       group + 1);
                          is_absent[row.index] = found[group].data() == nullptr ? 1 : 0;
                          out += found[group];
                          return absl::OkStatus();
                        }));
    return NullWhere(parts, {Type::kBoolean, is_absent});
  };
}

}  // namespace tablecheck
