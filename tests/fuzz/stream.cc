// StreamAudit's sequence of messages, and the readers behind it. The input is messages between
// record separators, each known by its first letter.
#include <regex>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/check/audit/audit.h"
#include "core/wire/json_writer.h"

namespace tablecheck::audit {
namespace {

using Message = v1::StreamAuditRequest;

Message ToMessage(std::string_view part, int64_t& byte_count) {
  Message message;
  const std::string_view rest = part.substr(1);
  if (part[0] == 'Q') {
    message.mutable_question()->add_claims(rest.empty() ? "count(*) = 2" : "sum(x) = 3");
  } else if (part[0] == 'G') {
    message.mutable_question()->add_group_by("k");
    message.mutable_question()->add_aggregates("sum(x) AS x");
  } else if (part[0] == 'F' || part[0] == 'K') {
    message.mutable_file()->set_format(static_cast<v1::TableFormat>(rest.size()));
    message.mutable_file()->set_claimed(part[0] == 'K');
  } else if (part[0] == 'C') {
    message.set_chunk(rest);
    byte_count += std::ssize(rest);
  } else if (part[0] == 'E') {
    message.mutable_end()->set_byte_count(byte_count + std::ssize(rest));
  }
  return message;
}

absl::StatusOr<v1::AuditTableResponse> Play(const std::vector<std::string_view>& parts,
                                            size_t piece_bytes) {
  size_t next = 0;
  int64_t byte_count = 0;
  const auto read = [&](Message& message) -> absl::StatusOr<bool> {
    if (next == parts.size()) return false;
    message = ToMessage(parts[next++], byte_count);
    return true;
  };
  return AuditStream(read, {.piece_bytes = piece_bytes});
}

void Fuzz(std::string_view input) {
  const std::vector<std::string_view> parts = absl::StrSplit(input, '\x1E', absl::SkipEmpty());
  const auto reply = Play(parts, Resources().piece_bytes);
  const auto in_small_pieces = Play(parts, 16);
  CHECK_EQ(reply.ok(), in_small_pieces.ok()) << reply.status() << in_small_pieces.status();
  if (!reply.ok()) {
    CHECK(!CauseOf(reply.status()).empty()) << reply.status();
    return;
  }
  CHECK_EQ(ToJson(*reply), ToJson(*in_small_pieces));
  std::string letters;
  for (const std::string_view part : parts) letters += part[0];
  static const std::regex whole("Q(FC*)+E|G(FC*)+(KC*)+E");
  CHECK(std::regex_match(letters, whole) && parts.back() == "E") << letters;
}

}  // namespace
}  // namespace tablecheck::audit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tablecheck::audit::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
