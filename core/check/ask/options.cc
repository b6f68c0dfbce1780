#include "core/check/ask/options.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/wire/typed_request.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

absl::Status Invalid(const RequestPath& path, std::string_view field, std::string_view detail) {
  return Refusal(kInvalidValue, path.Member(field).ToPointer(), detail);
}

absl::Status ReadCloseness(const v1::QueryQuestion& message, const RequestPath& path,
                           Closeness& closeness) {
  if (message.has_round()) {
    constexpr std::array kRoundings = {Rounding::kHalfUp, Rounding::kHalfEven, Rounding::kDown};
    closeness.rounding = kRoundings.at(message.round() - v1::ROUNDING_HALF_UP);
  }
  if (message.has_places()) {
    if (!message.has_round()) {
      return Refusal(kInvalidValue, path.Member("places").ToPointer(),
                     "a number of places needs a rule; give one with", {{"round"}});
    }

    closeness.places = message.places();
  }
  if (message.has_tolerance()) {
    const absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(message.tolerance()));
    if (!number.ok() || number->value < Decimal() || number->value >= Decimal(1)) {
      return Invalid(path, "tolerance", "expected a number from 0 to below 1, like 1e-9");
    }
    closeness.tolerance = number->value;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Options> Options::Read(const v1::QueryQuestion& message) {
  Closeness closeness;
  TC_RETURN_IF_ERROR(ReadCloseness(message, kQuestion, closeness));
  TC_ASSIGN_OR_RETURN(FileOptions reading, FileOptions::Read(message));
  Options options{std::move(reading), std::move(closeness), message.strict()};
  if (message.has_max_discrepancies()) options.max_discrepancies = message.max_discrepancies();

  options.ignored_columns.assign(message.ignore().begin(), message.ignore().end());
  if (message.has_dialect()) options.dialect = Dialect::Named(message.dialect());
  if (options.dialect == nullptr) {
    const auto name = [](std::string* out, const Dialect* each) { *out += each->name; };
    return Invalid(kQuestion, "dialect",
                   "expected one of " + absl::StrJoin(AllDialects(), ", ", name));
  }
  const RequestPath list = kQuestion.Member("for_file");
  constexpr size_t kMaxOwnOptions = 256;
  TC_RETURN_IF_ERROR(CheckCount(message.for_file_size(), 0, kMaxOwnOptions, list));
  for (const v1::OwnOptions& own : message.for_file()) {
    const RequestPath path = list.Element(options.own_options.size());
    TC_RETURN_IF_ERROR(CheckIsUtf8(own, path));
    TC_RETURN_IF_ERROR(FileOptions().Take(options.own_options.emplace_back(own), path));
  }
  return options;
}

absl::Status NamingDialects(const absl::Status& refusal, const Dialect& own,
                            absl::FunctionRef<bool(const Dialect&)> takes) {
  const auto causes = {kSyntaxError, kUnsupportedSql, kWrongType, kInvalidValue};
  const auto* const cause = std::ranges::find(causes, CauseOf(refusal), &RefusalCause::word);
  if (cause == causes.end() || !OptionsOf(refusal).empty()) return refusal;
  // Whoever has named the engine has told what the types are.
  if (own.is_named() && cause->word == kWrongType.word) return refusal;
  std::vector<Option> options;
  for (const Dialect* other : AllDialects()) {
    if (other != &own && takes(*other)) options.push_back({"dialect", std::string(other->name)});
  }
  if (options.empty()) return refusal;
  return Refusal(*cause, PathOf(refusal),
                 DetailOf(refusal) + "; if it was written for another engine, say", options);
}

absl::Status CheckQuestion(const pb::Message& question, size_t max_bytes) {
  TC_RETURN_IF_ERROR(CheckTypedPart(question, kQuestion));
  TC_RETURN_IF_ERROR(CheckIsUtf8(question, kQuestion));
  if (question.ByteSizeLong() <= max_bytes) return absl::OkStatus();
  return Refusal(kLimitExceeded, kQuestion.ToPointer(),
                 absl::StrCat("a question may take at most ", max_bytes, " bytes"));
}

}  // namespace tablecheck
