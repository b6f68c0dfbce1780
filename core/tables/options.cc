#include "core/tables/options.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/wire/typed_request.h"
#include "utf8_validity.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

constexpr size_t kMaxNullTokens = 64;
constexpr int kMaxOuterLines = 10'000;
constexpr int kMaxListedDiscrepancies = 10'000;

absl::Status Invalid(const RequestPath& path, std::string_view field, std::string_view detail) {
  return Refusal(kInvalidValue, path.Member(field).ToPointer(), detail);
}

std::vector<const pb::FieldDescriptor*> SetFieldsOf(const pb::Message& message) {
  std::vector<const pb::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

std::vector<std::string> TextsOf(const pb::Message& message, const pb::FieldDescriptor* field) {
  if (field->cpp_type() != pb::FieldDescriptor::CPPTYPE_STRING) return {};
  if (!field->is_repeated()) return {message.GetReflection()->GetString(message, field)};
  const auto texts = message.GetReflection()->GetRepeatedFieldRef<std::string>(message, field);
  return {texts.begin(), texts.end()};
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
    if (std::abs(int64_t{message.places()}) > kMaxExponent) {
      return Invalid(path, "places",
                     absl::StrCat("expected ", -kMaxExponent, " to ", kMaxExponent));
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

absl::Status ReadLayout(const v1::QueryQuestion& message, const RequestPath& path,
                        TextOptions& text) {
  if (message.has_total_row()) text.skip_total_rows = message.total_row() == v1::TOTAL_ROW_SKIP;
  if (message.has_header_line()) text.header_line = message.header_line();
  if (text.header_line.value_or(1) < 1 || text.header_line > kMaxOuterLines) {
    return Invalid(path, "header_line", absl::StrCat("expected 1 to ", kMaxOuterLines));
  }
  text.footer_lines = message.footer_lines();
  if (text.footer_lines < 0 || text.footer_lines > kMaxOuterLines) {
    return Invalid(path, "footer_lines", absl::StrCat("expected 0 to ", kMaxOuterLines));
  }
  text.takes_short_rows = message.short_rows();
  if (message.has_quotes()) {
    constexpr std::array kQuotes = {Quotes::kDouble, Quotes::kNone, Quotes::kBackslash};
    text.quotes = kQuotes.at(message.quotes() - v1::QUOTES_DOUBLE);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Options> Options::Read(const v1::QueryQuestion& message, const RequestPath& path) {
  Options options;
  TC_RETURN_IF_ERROR(ReadCloseness(message, path, options.closeness));
  if (message.has_time_zone()) {
    const absl::StatusOr<Zone> zone = Zone::Named(message.time_zone());
    TC_RETURN_IF_ERROR(Within("", zone.status(), path.Member("time_zone").ToPointer()));
    options.reading.zone = *zone;
  }
  options.strict = message.strict();
  if (message.has_max_discrepancies()) options.max_discrepancies = message.max_discrepancies();
  if (options.max_discrepancies < 0 || options.max_discrepancies > kMaxListedDiscrepancies) {
    return Invalid(path, "max_discrepancies",
                   absl::StrCat("expected 0 to ", kMaxListedDiscrepancies));
  }
  TC_RETURN_IF_ERROR(
      CheckCount(message.null_tokens_size(), 0, kMaxNullTokens, path.Member("null_tokens")));
  options.reading.null_tokens.assign(message.null_tokens().begin(), message.null_tokens().end());
  options.reading.spelling.numbers = {message.decimal_comma(), message.thousands()};
  if (message.has_date_order()) {
    options.reading.spelling.dates =
        message.date_order() == v1::DATE_ORDER_MDY ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  }
  TC_RETURN_IF_ERROR(ReadLayout(message, path, options.text));
  options.text.numbers_have_commas = message.decimal_comma() || message.thousands();
  // iconv would take a suffix such as //IGNORE as leave to drop bytes.
  if (message.encoding().find('/') != std::string::npos) {
    return Invalid(path, "encoding", "expected a name like windows-1252");
  }
  options.text.encoding = message.encoding();
  if (message.has_delimiter()) {
    const std::string& delimiter = message.delimiter();
    if (delimiter.size() != 1 ||
        std::string_view("\"\r\n\0", 4).find(delimiter[0]) != std::string_view::npos) {
      return Invalid(path, "delimiter",
                     "expected one ASCII character, other than a quote or a line end");
    }
    options.text.delimiter = delimiter[0];
  }
  return options;
}

void CopyAlikeFields(const pb::Message& from, pb::Message& to) {
  using Field = pb::FieldDescriptor;
  const pb::Reflection& source = *from.GetReflection();
  const pb::Reflection& target = *to.GetReflection();
  for (const Field* field : SetFieldsOf(from)) {
    const Field* alike = to.GetDescriptor()->FindFieldByName(field->name());
    if (alike == nullptr || alike->type() != field->type() ||
        alike->enum_type() != field->enum_type() || field->message_type() != nullptr) {
      continue;
    }
    target.ClearField(&to, alike);
    for (const std::string& text : TextsOf(from, field)) {
      field->is_repeated() ? target.AddString(&to, alike, text)
                           : target.SetString(&to, alike, text);
    }
    if (field->is_repeated()) {
      for (int i = 0; field->enum_type() != nullptr && i < source.FieldSize(from, field); ++i) {
        target.AddEnumValue(&to, alike, source.GetRepeatedEnumValue(from, field, i));
      }
      continue;
    }
    if (field->cpp_type() == Field::CPPTYPE_BOOL) {
      target.SetBool(&to, alike, source.GetBool(from, field));
    }
    if (field->cpp_type() == Field::CPPTYPE_INT32) {
      target.SetInt32(&to, alike, source.GetInt32(from, field));
    }
    if (field->cpp_type() == Field::CPPTYPE_INT64) {
      target.SetInt64(&to, alike, source.GetInt64(from, field));
    }
    if (field->cpp_type() == Field::CPPTYPE_ENUM) {
      target.SetEnumValue(&to, alike, source.GetEnumValue(from, field));
    }
  }
}

absl::Status CheckQuestion(const pb::Message& question, size_t max_bytes) {
  TC_RETURN_IF_ERROR(CheckTypedPart(question, kQuestion));
  // Only a command line can get such text this far.
  for (const pb::FieldDescriptor* field : SetFieldsOf(question)) {
    for (const std::string& text : TextsOf(question, field)) {
      if (!utf8_range::IsStructurallyValid(text)) {
        return Refusal(kInvalidValue, kQuestion.ToPointer(), Quote(text) + " is not UTF-8");
      }
    }
  }
  if (question.ByteSizeLong() <= max_bytes) return absl::OkStatus();
  return Refusal(kLimitExceeded, kQuestion.ToPointer(),
                 absl::StrCat("a question may take at most ", max_bytes, " bytes"));
}

}  // namespace tablecheck
