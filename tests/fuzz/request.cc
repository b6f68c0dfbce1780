// The request codecs. The first byte picks the tool and the form.
#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/strip.h"
#include "core/tools/tools.h"
#include "core/wire/envelope.h"
#include "core/wire/json_members.h"
#include "core/wire/json_writer.h"
#include "core/wire/proto_cells.h"
#include "core/wire/split_message.h"
#include "core/wire/typed_rows.h"

namespace tablecheck {
namespace {

void CheckRefusal(const absl::Status& status) {
  CHECK(absl::IsInvalidArgument(status) && !CauseOf(status).empty()) << status;
  CHECK_OK(CheckJsonSyntax(ErrorJson(status)));
}

void FuzzJson(const Tool& tool, std::string_view body) {
  std::string reply;
  if (const auto outcome = tool.RunJson(body, reply); !outcome.ok()) {
    return CheckRefusal(outcome.status());
  }
  // Rows sit a little deeper in the request than the limit on nesting counts from.
  CHECK_NE(CauseOf(CheckJsonSyntax(absl::StripPrefix(body, "\xEF\xBB\xBF"))), kMalformedJson.word);
  CHECK_OK(CheckJsonSyntax(reply));
}

bool AreSame(const Cell& one, const Cell& other) {
  if (one.kind() != other.kind()) return false;
  return one.has_text() ? one.text() == other.text()
                        : one.units() == other.units() && one.scale() == other.scale();
}

void CompareRowsWithProtobuf(const SplitMessage::Table& table) {
  TypedRowReader reader(kMaxInputBytes);
  table.ForEachRow([&](std::string_view bytes) {
    const absl::StatusOr<Record> actual = reader.Read(bytes);
    if (CauseOf(actual.status()) == kInputTooLarge.word) return false;
    google::protobuf::Struct expected;
    CHECK_EQ(actual.ok(), expected.ParseFromString(bytes));
    if (!actual.ok()) return false;
    CHECK(actual->names.size() == expected.fields().size() &&
          std::ranges::is_sorted(actual->names));
    for (size_t i = 0; i < actual->names.size(); ++i) {
      CHECK(AreSame(actual->cells[i], FromProto(expected.fields().at(actual->names[i]))));
    }
    return true;
  });
}

void FuzzMessage(const Tool& tool, std::string_view bytes) {
  google::protobuf::Arena arena;
  if (const auto split =
          SplitMessage::Parse(bytes, tool.max_input_bytes(), *tool.request_prototype->New(&arena));
      split.ok()) {
    for (const auto& [field, table] : split->tables) CompareRowsWithProtobuf(table);
  }
  const auto outcome = tool.RunMessage(bytes, *tool.response_prototype->New(&arena));
  if (!outcome.ok()) return CheckRefusal(outcome.status());
  google::protobuf::Message& whole = *tool.request_prototype->New(&arena);
  CHECK(whole.ParseFromString(bytes));
  CHECK_EQ(tool.RunMessage(whole.SerializeAsString(), *tool.response_prototype->New(&arena))
               .value()
               .valid,
           outcome->valid);
}

}  // namespace
}  // namespace tablecheck

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const auto tools = tablecheck::AllTools();
  const auto fuzz = data[0] < 0x80 ? tablecheck::FuzzJson : tablecheck::FuzzMessage;
  fuzz(tools[data[0] % 0x80 % tools.size()], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
