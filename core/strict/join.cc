#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/strict/checks.h"
#include "core/strict/strict_claims.h"
#include "core/strict/strict_rows.h"
#include "core/wire/proto_cells.h"

namespace tablecheck {
namespace {

// Two sides of this size also keep within the tools' limit max_comparisons.
constexpr size_t kMaxRowsPerSide = 200;
constexpr size_t kMaxClaimedPairs = 40'000;
constexpr size_t kMaxKeyChars = 64;

constexpr RequestPath kClaimedRows{&kRequest, "claimed_rows"};

// For each row of one side, its key's id; none for null, which matches nothing.
using Side = std::vector<std::optional<uint32_t>>;

struct Entry {
  bool operator==(const Entry&) const = default;
  int32_t left_index = 0;
  std::optional<int32_t> right_index;
};

absl::Status CheckKeyName(std::string_view name, const RequestPath& path) {
  if (CountCodePoints(name) <= kMaxKeyChars) return CheckColumnName(name, path);
  return Refusal(kLimitExceeded, path.ToPointer(),
                 absl::StrCat("a key's name may have at most ", kMaxKeyChars, " characters"));
}

absl::StatusOr<Cell> KeyCell(const Record& record, std::string_view key, const RequestPath& path) {
  std::optional<Cell> key_cell;
  for (size_t i = 0; i < record.cells.size(); ++i) {
    Cell cell = record.cells[i];
    const bool is_key = record.names[i] == key;
    if (is_key ? !MakeStrict(cell) : cell.kind() == Cell::Kind::kNested) {
      return NotAStrictCell(cell, path.Member(record.names[i]).ToPointer());
    }
    if (is_key) key_cell = cell;
  }
  if (key_cell) return *key_cell;
  return Refusal(kMissingJoinKey, path.Member(key).ToPointer(),
                 "every row needs its join key; write null for an unknown one");
}

absl::StatusOr<Side> ReadSide(Tables& tables, std::string_view field, std::string_view key,
                              KeyIndex& keys) {
  const RequestPath path = kRequest.Member(field);
  Side side;
  TC_RETURN_IF_ERROR(tables.Scan(field, [&](const Record& record) -> absl::Status {
    TC_RETURN_IF_ERROR(CheckCount(side.size() + 1, 0, kMaxRowsPerSide, path));
    TC_ASSIGN_OR_RETURN(const Cell cell, KeyCell(record, key, path.Element(side.size())));
    std::optional<uint32_t>& id = side.emplace_back();
    if (cell.is_null()) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(id, keys.Intern(Key::Of(cell)));
    return absl::OkStatus();
  }));
  return side;
}

absl::Status CheckIndex(int32_t index, const Side& side, const RequestPath& path) {
  if (index >= 0 && static_cast<size_t>(index) < side.size()) return absl::OkStatus();
  return Refusal(
      kIndexOutOfRange, path.ToPointer(),
      absl::StrCat("there is no such row; that table has ", side.size(), ", counted from 0"));
}

// Each kind of join is its entry message, and what it emits for one left row and its matches.
struct SemiJoin {
  static constexpr std::string_view kReference =
      "ISO/IEC 9075-2:2023 §7.7 + deep24 deterministic-order profile 1.0.0";
  static void Emit(int32_t left, const std::vector<int32_t>& matches, std::vector<Entry>& result) {
    if (!matches.empty()) result.push_back({left, std::nullopt});
  }
  static Entry Read(const v1::SemiJoinEntry& entry) { return {entry.left_index(), std::nullopt}; }
  static void Write(const Entry& entry, v1::SemiJoinEntry& out) {
    out.set_left_index(entry.left_index);
  }
};

struct InnerJoin {
  static constexpr std::string_view kReference = "tablecheck inner-join profile 1.0.0";
  static void Emit(int32_t left, const std::vector<int32_t>& matches, std::vector<Entry>& result) {
    for (const int32_t right : matches) result.push_back({left, right});
  }
  static Entry Read(const v1::InnerJoinEntry& entry) {
    return {entry.left_index(), entry.right_index()};
  }
  template <typename Message>
  static void Write(const Entry& entry, Message& out) {
    out.set_left_index(entry.left_index);
    if (entry.right_index) out.set_right_index(*entry.right_index);
  }
};

struct LeftJoin : InnerJoin {
  static constexpr std::string_view kReference = "tablecheck left-join profile 1.0.0";
  static void Emit(int32_t left, const std::vector<int32_t>& matches, std::vector<Entry>& result) {
    InnerJoin::Emit(left, matches, result);
    if (matches.empty()) result.push_back({left, std::nullopt});
  }
  static Entry Read(const v1::LeftJoinEntry& entry) {
    return {entry.left_index(),
            entry.has_right_index() ? std::optional(entry.right_index()) : std::nullopt};
  }
};

template <typename Join>
std::vector<Entry> Compute(const Side& left, const Side& right, size_t key_count) {
  // Past the keys' lists comes an empty one, for null.
  std::vector<std::vector<int32_t>> right_rows_by_key(key_count + 1);
  for (int32_t row = 0; const auto& key : right) {
    if (key) right_rows_by_key[*key].push_back(row);
    ++row;
  }
  std::vector<Entry> result;
  for (int32_t row = 0; const auto& key : left) {
    Join::Emit(row++, right_rows_by_key[key.value_or(key_count)], result);
  }
  return result;
}

template <typename Join, typename Request, typename Response>
absl::Status CheckJoin(const Request& request, Tables& tables, Response& response) {
  TC_RETURN_IF_ERROR(CheckKeyName(request.left_key(), kRequest.Member("left_key")));
  TC_RETURN_IF_ERROR(CheckKeyName(request.right_key(), kRequest.Member("right_key")));
  TC_RETURN_IF_ERROR(CheckCount(request.claimed_rows_size(), 0, kMaxClaimedPairs, kClaimedRows));
  Budget unlimited;
  KeyIndex keys(unlimited);
  TC_ASSIGN_OR_RETURN(const Side left, ReadSide(tables, "left_rows", request.left_key(), keys));
  TC_ASSIGN_OR_RETURN(const Side right, ReadSide(tables, "right_rows", request.right_key(), keys));
  std::vector<Entry> claimed;
  for (const auto& message : request.claimed_rows()) {
    const RequestPath path = kClaimedRows.Element(claimed.size());
    const Entry& entry = claimed.emplace_back(Join::Read(message));
    TC_RETURN_IF_ERROR(CheckIndex(entry.left_index, left, path.Member("left_index")));
    if (entry.right_index) {
      TC_RETURN_IF_ERROR(CheckIndex(*entry.right_index, right, path.Member("right_index")));
    }
  }

  const std::vector<Entry> computed = Compute<Join>(left, right, keys.size());
  const auto [expected, actual] = std::ranges::mismatch(computed, claimed);
  response.set_reference_version(Join::kReference);
  response.set_valid(expected == computed.end() && actual == claimed.end());
  if (response.valid()) return absl::OkStatus();
  response.set_reason(v1::JOIN_REASON_RESULT_MISMATCH);
  auto& discrepancy = *response.mutable_discrepancy();
  discrepancy.set_index(static_cast<int32_t>(expected - computed.begin()));
  discrepancy.set_path(kClaimedRows.Element(discrepancy.index()).ToPointer());
  if (expected != computed.end()) Join::Write(*expected, *discrepancy.mutable_expected());
  if (actual != claimed.end()) Join::Write(*actual, *discrepancy.mutable_actual());
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSemiJoin(const v1::CheckSemiJoinRequest& request, Tables& tables,
                           v1::CheckSemiJoinResponse& response) {
  return CheckJoin<SemiJoin>(request, tables, response);
}

absl::Status CheckInnerJoin(const v1::CheckInnerJoinRequest& request, Tables& tables,
                            v1::CheckInnerJoinResponse& response) {
  return CheckJoin<InnerJoin>(request, tables, response);
}

absl::Status CheckLeftJoin(const v1::CheckLeftJoinRequest& request, Tables& tables,
                           v1::CheckLeftJoinResponse& response) {
  return CheckJoin<LeftJoin>(request, tables, response);
}

}  // namespace tablecheck
