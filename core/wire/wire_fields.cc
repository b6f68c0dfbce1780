#include "core/wire/wire_fields.h"

#include <array>
#include <cstdint>

#include "core/wire/input_size.h"
#include "google/protobuf/io/coded_stream.h"

namespace tablecheck {
namespace {

// The low three bits of a tag.
enum WireType : uint8_t { kVarint, kFixed64, kWithLength, kGroupStart, kGroupEnd, kFixed32 };

// Protobuf refuses to go deeper.
constexpr int kMaxMessageDepth = 100;

}  // namespace

bool ForEachWireField(std::string_view bytes, absl::FunctionRef<bool(const WireField&)> visit) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               static_cast<int>(bytes.size()));
  int open_groups = 0;
  for (size_t start = 0; start < bytes.size(); start = input.CurrentPosition()) {
    const uint32_t tag = input.ReadTag();
    const uint32_t type = tag & 7;
    WireField field{open_groups == 0 ? static_cast<int>(tag >> 3) : 0};
    uint64_t varint = 0;
    int size = type == kFixed64 ? 8 : (type == kFixed32 ? 4 : 0);
    open_groups += (type == kGroupStart ? 1 : 0) - (type == kGroupEnd ? 1 : 0);
    if (tag >> 3 == 0 || type > kFixed32 || open_groups < 0 ||
        (type == kVarint && !input.ReadVarint64(&varint)) ||
        (type == kWithLength && !input.ReadVarintSizeAsInt(&size)) || !input.Skip(size)) {
      return false;
    }
    const size_t end = input.CurrentPosition();
    if (type == kWithLength) field.content = bytes.substr(end - size, size);
    field.bytes = bytes.substr(start, end - start);
    if (!visit(field)) return false;
  }
  return true;
}

void AppendField(int number, std::string_view content, std::string& bytes) {
  using Output = google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 16> start{};
  uint8_t* end = Output::WriteTagToArray(number << 3 | kWithLength, start.data());
  end = Output::WriteVarint64ToArray(content.size(), end);
  bytes.append(start.data(), end).append(content);
}

bool ElementLimit::is_passed() const { return json_bytes_ > kMaxInputBytes; }

// Where the bytes are corrupt it stops, as the parser will.
void ElementLimit::Count(std::string_view bytes, const google::protobuf::Descriptor& type,
                         int depth) {
  ForEachWireField(bytes, [&](const WireField& field) {
    const google::protobuf::FieldDescriptor* const known = type.FindFieldByNumber(field.number);
    // An element takes a comma, and any field a value. Both together may be as short as "0,".
    json_bytes_ += known == nullptr ? 2 : (known->is_repeated() || !field.content ? 1 : 0);
    if (field.content && known != nullptr) {
      if (known->message_type() == nullptr || field.content->empty()) {
        json_bytes_ += 2;  // Quotes or brackets.
      } else if (depth < kMaxMessageDepth) {
        Count(*field.content, *known->message_type(), depth + 1);
      }
    }
    return !is_passed();
  });
}

}  // namespace tablecheck
