#include "core/wire/typed_rows.h"

#include <algorithm>
#include <bitset>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/wire/proto_cells.h"
#include "core/wire/typed_request.h"
#include "utf8_validity.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

// A tag is a field's number, times 8, plus its wire type.
constexpr char kEntryTag = 0x0A;
constexpr char kNameTag = 0x0A;
constexpr char kValueTag = 0x12;
constexpr char kNullTag = 0x08;
constexpr char kNumberTag = 0x11;
constexpr char kStringTag = 0x1A;
constexpr char kBoolTag = 0x20;

// Takes a field whose length fits one byte.
inline bool TakeField(std::string_view& bytes, char tag, std::string_view& content) {
  if (bytes.size() < 2 || bytes[0] != tag) return false;
  const size_t size = static_cast<uint8_t>(bytes[1]);
  if (size >= 0x80 || size > bytes.size() - 2) return false;
  content = {bytes.data() + 2, size};
  bytes.remove_prefix(2 + size);
  return true;
}

inline bool IsUtf8(std::string_view text) {
  return (text.size() <= kWordBytes && (LoadWord(text) & 0x8080808080808080) == 0) ||
         utf8_range::IsStructurallyValid(text);
}

inline bool ReadValue(std::string_view bytes, Cell& cell) {
  if (bytes.size() == 1 + kWordBytes && bytes[0] == kNumberTag) {
    cell = FromDouble(std::bit_cast<double>(LoadWord(bytes.substr(1))));
  } else if (bytes.size() == 2 && bytes[0] == kNullTag && bytes[1] == 0) {
    cell = Cell();
  } else if (bytes.size() == 2 && bytes[0] == kBoolTag && (bytes[1] == 0 || bytes[1] == 1)) {
    cell = Cell::Boolean(bytes[1] == 1);
  } else {
    std::string_view text;
    if (!TakeField(bytes, kStringTag, text) || !bytes.empty() || !IsUtf8(text)) return false;
    cell = Cell::Text(text);
  }
  return true;
}

}  // namespace

absl::Status CorruptMessage() {
  return Refusal(kMalformedRequest, "",
                 "the message is corrupt, nested too deeply, or has a string that is not UTF-8");
}

bool TypedRowReader::ReadInPlace(std::string_view bytes) {
  std::bitset<64> seen;
  if (names_.size() > seen.size()) return false;
  for (size_t count = 0; count < names_.size(); ++count) {
    std::string_view entry;
    std::string_view name;
    std::string_view value;
    if (!TakeField(bytes, kEntryTag, entry) || !TakeField(entry, kNameTag, name) ||
        !TakeField(entry, kValueTag, value) || !entry.empty()) {
      return false;
    }
    size_t column = 0;
    while (column < names_.size() && !SameText(names_[column], name)) ++column;
    if (column == names_.size() || seen[column] || !ReadValue(value, cells_[column])) return false;
    seen[column] = true;
  }
  return bytes.empty();
}

// A query may scan its rows hundreds of times, and each is kept until the end.
absl::StatusOr<const pb::Struct*> TypedRowReader::Parse(std::string_view bytes) {
  if (bytes.empty()) return &pb::Struct::default_instance();
  if (const auto found = parsed_.find(bytes.data()); found != parsed_.end()) return found->second;
  if (!limit_.Admits(bytes, *pb::Struct::descriptor())) return InputTooLarge();
  auto* const row = pb::Arena::Create<pb::Struct>(&arena_);
  if (!row->ParseFromString(bytes)) return CorruptMessage();
  return parsed_[bytes.data()] = row;
}

absl::StatusOr<Record> TypedRowReader::Read(std::string_view bytes) {
  const bool has_names = std::exchange(has_row_, true);
  if (has_names && ReadInPlace(bytes)) return Record{names_, cells_, true};
  TC_ASSIGN_OR_RETURN(const pb::Struct* const parsed, Parse(bytes));
  const pb::Struct& row = *parsed;
  std::vector<std::pair<std::string_view, const pb::Value*>> members;
  members.reserve(row.fields().size());
  for (const auto& [name, value] : row.fields()) members.emplace_back(name, &value);
  std::ranges::sort(members);
  const bool same_names = has_names && std::ranges::equal(members | std::views::keys, names_);
  names_.clear();
  cells_.clear();
  for (const auto& [name, value] : members) {
    names_.push_back(name);
    cells_.push_back(FromProto(*value));
  }
  return Record{names_, cells_, same_names};
}

}  // namespace tablecheck
