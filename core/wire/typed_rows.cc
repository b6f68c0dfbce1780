#include "core/wire/typed_rows.h"

#include <algorithm>
#include <bitset>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/wire/proto_cells.h"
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

bool TakeLongField(std::string_view& bytes, std::string_view& content) {
  size_t field_size = 0;
  ForEachWireField(bytes, [&](const WireField& field) {
    content = field.content.value_or("");
    field_size = field.bytes.size();
    return false;
  });
  bytes.remove_prefix(field_size);
  return field_size > 0;
}

// Takes a field that has a length.
inline bool TakeField(std::string_view& bytes, char tag, std::string_view& content) {
  if (bytes.size() < 2 || bytes[0] != tag) return false;
  const size_t size = static_cast<uint8_t>(bytes[1]);
  if (size >= 0x80) [[unlikely]] {
    return TakeLongField(bytes, content);
  }
  if (size > bytes.size() - 2) return false;
  content = {bytes.data() + 2, size};
  bytes.remove_prefix(2 + size);
  return true;
}

inline bool TakeEntry(std::string_view& bytes, std::string_view& name, std::string_view& value) {
  std::string_view entry;
  return TakeField(bytes, kEntryTag, entry) && TakeField(entry, kNameTag, name) &&
         TakeField(entry, kValueTag, value) && entry.empty();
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

bool TypedRowReader::ReadLikeLast(std::string_view bytes) {
  std::bitset<64> seen;
  if (names_.size() > seen.size()) return false;
  for (size_t count = 0; count < names_.size(); ++count) {
    std::string_view name;
    std::string_view value;
    if (!TakeEntry(bytes, name, value)) return false;
    size_t column = 0;
    while (column < names_.size() && !SameText(names_[column], name)) ++column;
    if (column == names_.size() || seen[column] || !ReadValue(value, cells_[column])) return false;
    seen[column] = true;
  }
  return bytes.empty();
}

// `entry` is a row of one member. Such a cell has no text, so what was parsed need not be kept.
bool TypedRowReader::ReadNested(std::string_view entry, Cell& cell) {
  constexpr size_t kCountedBytes = std::string_view(R"("":null)").size();
  ElementLimit limit;
  pb::Struct row;
  if (!limit.Admits(entry, *pb::Struct::descriptor()) || !row.ParseFromString(entry)) return false;
  nested_bytes_ += std::max(limit.json_bytes(), kCountedBytes) - kCountedBytes;
  cell = FromProto(row.fields().begin()->second);
  return !cell.has_text();
}

bool TypedRowReader::ReadMembers(std::string_view bytes) {
  members_.clear();
  while (!bytes.empty()) {
    if (members_.size() == kMaxRecordWidth) return false;
    auto& [name, cell] = members_.emplace_back();
    const char* const start = bytes.data();
    std::string_view value;
    if (!TakeEntry(bytes, name, value) || !IsUtf8(name) ||
        !(ReadValue(value, cell) || ReadNested({start, bytes.begin()}, cell))) {
      return false;
    }
  }
  const auto name_of = [](const auto& member) { return member.first; };
  std::ranges::sort(members_, {}, name_of);
  return std::ranges::adjacent_find(members_, {}, name_of) == members_.end();
}

// A query may scan its rows hundreds of times, and each is kept until the end.
absl::Status TypedRowReader::ParseMembers(std::string_view bytes) {
  auto found = parsed_.find(bytes.data());
  if (found == parsed_.end()) {
    if (!limit_.Admits(bytes, *pb::Struct::descriptor())) return TooManyFields(max_bytes_);
    auto* const row = pb::Arena::Create<pb::Struct>(&arena_);
    if (!row->ParseFromString(bytes)) return CorruptMessage();
    found = parsed_.emplace(bytes.data(), row).first;
  }
  members_.clear();
  members_.reserve(found->second->fields().size());
  for (const auto& [name, value] : found->second->fields()) {
    members_.emplace_back(name, FromProto(value));
  }
  std::ranges::sort(members_, {}, [](const auto& member) { return member.first; });
  return absl::OkStatus();
}

absl::StatusOr<Record> TypedRowReader::Read(std::string_view bytes) {
  const bool has_names = std::exchange(has_row_, true);
  nested_bytes_ = 0;
  if (has_names && ReadLikeLast(bytes)) return Record{names_, cells_, true};
  if (!ReadMembers(bytes)) TC_RETURN_IF_ERROR(ParseMembers(bytes));
  const bool same_names = has_names && std::ranges::equal(members_ | std::views::keys, names_);
  names_.clear();
  cells_.clear();
  for (const auto& [name, cell] : members_) {
    names_.push_back(name);
    cells_.push_back(cell);
  }
  return Record{names_, cells_, same_names};
}

}  // namespace tablecheck
