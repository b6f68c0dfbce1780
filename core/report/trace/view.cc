#include "core/report/trace/view.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxMembers = 8;

// "o_custkey" and "CustKey" are both "custkey".
std::string StemOfName(std::string_view name) {
  static const RE2 prefix("^[a-z]{1,2}_(...)");
  std::string stem = absl::AsciiStrToLower(name);
  RE2::Replace(&stem, prefix, "\\1");
  return absl::StrReplaceAll(stem, {{"_", ""}, {" ", ""}});
}

bool IsNamedAsId(std::string_view name) {
  static const RE2 id(R"((?i:(?:^|[_ ])(?:id|no|code|number|year|zip)|key)$|[a-z]I[dD]$)");
  return RE2::PartialMatch(name, id);
}

// Whole numbers are among any run of ids by chance, so their names must agree too.
bool MayReferTo(const DataColumn& from, const DataTable& table, const DataColumn& key) {
  if (from.kind != key.kind || from.codes.empty() || !table.IsUnique(key)) return false;
  const std::string own = StemOfName(from.name);
  const std::string theirs = StemOfName(key.name);
  const std::string thing =
      StemOfName(table.name).substr(0, std::clamp<size_t>(table.name.size(), 5, 7) - 2);
  const bool is_bare = IsOneOf(theirs, "id key code no number");
  const bool is_named_so = is_bare ? absl::StrContains(own, thing)
                                   : own.ends_with(theirs) || own == StemOfName(table.name);
  return is_named_so || (from.kind == DataColumn::Kind::kText && from.code_count() > 3);
}

// For each of `from`'s codes, the row of `key` that has its value. Empty if too few have one.
std::vector<uint32_t> RowsByCode(const DataColumn& from, const DataColumn& key) {
  std::vector<uint32_t> row_of_code(key.code_count(), kNoRow);
  for (uint32_t row = 0; row < key.codes.size(); ++row) row_of_code[key.codes[row]] = row;
  std::vector<uint32_t> rows(from.code_count(), kNoRow);
  if (from.kind == DataColumn::Kind::kText) {
    absl::flat_hash_map<std::string_view, uint32_t> codes;
    for (uint32_t code = 1; code < key.texts.size(); ++code) codes[key.texts[code]] = code;
    for (size_t code = 1; code < rows.size(); ++code) {
      if (const auto found = codes.find(from.texts[code]); found != codes.end()) {
        rows[code] = row_of_code[found->second];
      }
    }
  } else {
    for (size_t code = 1; code < rows.size(); ++code) {
      const auto found = std::ranges::lower_bound(key.points, from.points[code]);
      if (found != key.points.end() && *found == from.points[code]) {
        rows[code] = row_of_code[found - key.points.begin()];
      }
    }
  }
  Work::Poll();
  const size_t matched = rows.size() - std::ranges::count(rows, kNoRow);
  return matched > 0 && 2 * matched >= rows.size() - 1 ? rows : std::vector<uint32_t>();
}

class ViewBuilder {
 public:
  ViewBuilder(const DataTable& own, const std::deque<DataTable>& tables, Charge& charge)
      : tables_(tables), charge_(charge), view_{own.row_count, {{&own}}} {
    for (const DataColumn& column : own.columns) {
      view_.columns.push_back(
          {&column, 0, "", false, column.has_nulls, column.numbers, column.codes});
    }
  }

  absl::StatusOr<View> Build() && {
    for (size_t i = 0; i < view_.columns.size() && view_.members.size() < kMaxMembers; ++i) {
      for (const DataTable& table : tables_) {
        if (std::ranges::count(view_.members, &table, &View::Member::table) > 0) continue;
        for (const DataColumn& key : table.columns) {
          if (!MayReferTo(*view_.columns[i].data, table, key)) continue;
          const std::vector<uint32_t> rows = RowsByCode(*view_.columns[i].data, key);
          if (rows.empty()) continue;
          TC_RETURN_IF_ERROR(Join(i, table, key, rows));
          break;
        }
      }
    }
    for (View::Column& column : view_.columns) {
      const DataTable& table = *view_.members[column.member].table;
      column.sql = SqlOf(table, *column.data);
      column.is_id |= IsNamedAsId(column.data->name) && column.data->is_whole;
    }
    return std::move(view_);
  }

 private:
  std::string SqlOf(const DataTable& table, const DataColumn& column) const {
    const bool is_shared = std::ranges::any_of(tables_, [&](const DataTable& other) {
      return &other != &table && std::ranges::any_of(other.columns, [&](const DataColumn& each) {
        return NamesAreAlike(each.name, column.name);
      });
    });
    return absl::StrCat(is_shared && view_.members.size() > 1 ? SqlName(table.name) + "." : "",
                        SqlName(column.name));
  }

  absl::Status Join(size_t from_index, const DataTable& table, const DataColumn& key,
                    std::span<const uint32_t> row_of_code) {
    view_.columns[from_index].is_id = true;
    const View::Column from = view_.columns[from_index];
    View::Member& member = view_.members.emplace_back(&table, from.member);
    member.key = SqlOf(table, key);
    member.condition =
        absl::StrCat(SqlOf(*view_.members[from.member].table, *from.data), " = ", member.key);
    std::vector<bool> is_matched(table.row_count);
    for (const uint32_t code : from.codes) {
      const uint32_t row = row_of_code[code];
      member.is_optional |= row == kNoRow;
      if (row == kNoRow) continue;
      member.repeats |= is_matched[row];
      is_matched[row] = true;
    }
    const auto gather = [&](const auto& values, auto null, auto& store) -> absl::Status {
      auto& gathered = store.emplace_back();
      if (values.empty()) return absl::OkStatus();
      TC_RETURN_IF_ERROR(charge_.Add(view_.row_count * sizeof(null)));
      gathered.reserve(view_.row_count);
      for (const uint32_t code : from.codes) {
        gathered.push_back(row_of_code[code] == kNoRow ? null : values[row_of_code[code]]);
      }
      return Work::Check();
    };
    for (const DataColumn& column : table.columns) {
      if (&column == &key) continue;
      TC_RETURN_IF_ERROR(gather(column.numbers, double{NAN}, view_.joined_numbers));
      TC_RETURN_IF_ERROR(gather(column.codes, uint32_t{0}, view_.joined_codes));
      view_.columns.push_back({&column, view_.members.size() - 1, "", false,
                               column.has_nulls || member.is_optional, view_.joined_numbers.back(),
                               view_.joined_codes.back()});
    }
    return absl::OkStatus();
  }

  const std::deque<DataTable>& tables_;
  Charge& charge_;
  View view_;
};

}  // namespace

absl::StatusOr<View> View::Of(const DataTable& own, const std::deque<DataTable>& tables,
                              Charge& charge) {
  return ViewBuilder(own, tables, charge).Build();
}

bool View::IsUnder(size_t member, size_t ancestor) const {
  while (member > ancestor) member = members[member].parent;
  return member == ancestor;
}

std::string View::From(size_t first, const std::set<size_t>& used,
                       const std::set<size_t>& required) const {
  std::string from = SqlName(members[first].table->name);
  for (size_t i = first + 1; i < members.size(); ++i) {
    const auto is_under = [&](size_t member) { return IsUnder(member, i); };
    if (std::ranges::none_of(used, is_under)) continue;
    const bool is_left = members[i].is_optional && std::ranges::none_of(required, is_under);
    absl::StrAppend(&from, is_left ? "\nLEFT JOIN " : "\nJOIN ", SqlName(members[i].table->name),
                    " ON ", members[i].condition);
  }
  return from;
}

}  // namespace tablecheck::report
