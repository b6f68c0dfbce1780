#include "core/wire/split_message.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/wire/json_mapping.h"
#include "core/wire/typed_rows.h"
#include "core/wire/wire_fields.h"
#include "google/api/httpbody.pb.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

bool IsListOfTables(const pb::FieldDescriptor& field) {
  const pb::Descriptor* const type = field.is_repeated() ? field.message_type() : nullptr;
  for (int i = 0; type != nullptr && i < type->field_count(); ++i) {
    if (IsTable(*type->field(i))) return true;
  }
  return false;
}

// Notes the tables of a message whose place is `prefix`, and appends all else to `rest`.
absl::Status SetRowsApart(std::string_view bytes, const pb::Descriptor& type,
                          const std::string& prefix, SplitMessage& split, std::string& rest) {
  absl::flat_hash_map<int, size_t> list_sizes;
  SplitMessage::Table* table = nullptr;  // Of the last row.
  absl::Status status;
  const bool is_whole = ForEachWireField(bytes, [&](const WireField& field) {
    const pb::FieldDescriptor* const known =
        field.content ? type.FindFieldByNumber(field.number) : nullptr;
    if (known != nullptr && IsTable(*known)) {
      if (table == nullptr || table->field_number != field.number) {
        const SplitMessage::Table first{field.bytes, field.number};
        table = &split.tables.try_emplace(absl::StrCat(prefix, known->name()), first).first->second;
      }
      table->fields = {table->fields.begin(), field.bytes.end()};
    } else if (known != nullptr && IsListOfTables(*known)) {
      const size_t index = list_sizes[field.number]++;
      // Each takes at least these bytes.
      if (index > kMaxInputBytes / std::string_view(R"({"name":""})").size()) {
        status = TooManyFields(split.max_bytes);
        return false;
      }
      std::string element;
      status = SetRowsApart(field.content.value_or(""), *known->message_type(),
                            absl::StrCat(prefix, known->name(), "/", index, "/"), split, element);
      AppendField(field.number, element, rest);
    } else {
      rest += field.bytes;
    }
    return status.ok();
  });
  return is_whole || !status.ok() ? status : CorruptMessage();
}

}  // namespace

void SplitMessage::Table::ForEachRow(absl::FunctionRef<bool(std::string_view)> visit) const {
  ForEachWireField(fields, [&](const WireField& field) {
    return field.number != field_number || !field.content || visit(*field.content);
  });
}

absl::StatusOr<SplitMessage> SplitMessage::Parse(std::string_view bytes, size_t max_bytes,
                                                 pb::Message& request) {
  SplitMessage split{request, max_bytes};
  std::string rest;
  const absl::Status status = SetRowsApart(bytes, *request.GetDescriptor(), "", split, rest);
  if (!ElementLimit().Admits(rest, *request.GetDescriptor())) return TooManyFields(max_bytes);
  TC_RETURN_IF_ERROR(status);
  if (!request.ParseFromString(rest)) return CorruptMessage();
  return split;
}

absl::StatusOr<std::string_view> JsonDataOf(std::string_view bytes, const pb::Descriptor& type) {
  const int json_number = type.FindFieldByName(kJsonField)->number();
  std::string_view data;
  const bool is_json = ForEachWireField(bytes, [&](const WireField& body) {
    return body.number == json_number && body.content &&
           ForEachWireField(*body.content, [&](const WireField& field) {
             if (field.number == google::api::HttpBody::kDataFieldNumber && field.content) {
               data = *field.content;
             }
             return true;
           });
  });
  if (!is_json) return Refusal(kMalformedRequest, "", "expected a request with only `json`");
  return data;
}

}  // namespace tablecheck
