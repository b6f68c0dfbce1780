#include "core/check/ask/options.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/wire/typed_request.h"
#include "utf8_validity.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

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
