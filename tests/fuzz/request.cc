// The request codecs. The first byte picks the tool and the form.
#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/strip.h"
#include "core/tools/tools.h"
#include "core/wire/envelope.h"
#include "core/wire/json_members.h"
#include "core/wire/json_writer.h"
#include "core/wire/typed_request.h"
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

// A reader's first row is always parsed by protobuf, and later ones may be read in place.
void CompareRowsWithProtobuf(const SplitMessage& split) {
  TypedRowReader reader;
  for (const SplitMessage::Row& row : split.rows) {
    TypedRowReader fresh;
    const absl::StatusOr<Record> expected = fresh.Read(row.bytes);
    const absl::StatusOr<Record> actual = reader.Read(row.bytes);
    CHECK_EQ(actual.ok(), expected.ok());
    if (!actual.ok()) return;
    CHECK(std::ranges::equal(actual->names, expected->names) &&
          std::ranges::equal(actual->cells, expected->cells, AreSame));
  }
}

void FuzzMessage(const Tool& tool, std::string_view bytes) {
  google::protobuf::Arena arena;
  if (const auto split = SplitMessage::Parse(bytes, *tool.request_prototype->New(&arena));
      split.ok()) {
    CompareRowsWithProtobuf(*split);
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
