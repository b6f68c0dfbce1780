#include "core/check/summary/listing.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace tablecheck::query {
namespace {

constexpr size_t kListingBlockBytes = 256 << 10;

// Text that already starts with the guard gets one too, so that dropping it always undoes it.
bool NeedsGuard(std::string_view text) {
  if (text.starts_with('\'') || text.starts_with('\t') || text.starts_with('\r')) return true;
  const std::string_view bare = absl::StripLeadingAsciiWhitespace(text);
  if (bare.empty() || !absl::StrContains("=+-@", bare[0])) return false;
  return !text.starts_with('-') || !Numeral::Scan(text);
}

class Lister {
 public:
  Lister(const Comparer& comparer, const Sides& sides, LineSink sink)
      : comparer_(comparer), columns_(comparer.columns()), sides_(sides), sink_(sink) {}

  absl::Status ListHead() {
    Start("difference", "column");
    AddText(sides_.result);
    AddText(sides_.claim);
    for (const ColumnPair& column : columns_) AddText(column.computed().name);
    TC_RETURN_IF_ERROR(EndLine(kHead, 0));
    TC_RETURN_IF_ERROR(ListColumns(comparer_.claim().missing_columns, sides_.result));
    return ListColumns(comparer_.claim().unexpected_columns, sides_.claim);
  }

  absl::Status List(const Differences& differences) {
    TC_RETURN_IF_ERROR(comparer_.ForEachBatch(
        differences.changed, [&](const ChangedBatch& batch) { return ListCells(batch); }));
    TC_RETURN_IF_ERROR(ListRows(differences.missing, kMissing));
    return ListRows(differences.unexpected, kUnexpected);
  }

 private:
  enum Section : uint8_t { kHead, kChanged, kMissing, kUnexpected };

  // `difference` is in our own words, but may end in a file's name.
  void Start(std::string_view difference, std::optional<std::string_view> column) {
    Append(difference);
    text_ += ',';
    if (column) Append(*column);
  }

  // Null is nothing, and empty text is quoted. Some spreadsheets split at semicolons or tabs.
  void Append(std::string_view text) {
    const std::string_view guard = NeedsGuard(text) ? "'" : "";
    if (!text.empty() && text.find_first_of(",;\t\"\r\n") == std::string_view::npos) {
      absl::StrAppend(&text_, guard, text);
    } else {
      absl::StrAppend(&text_, "\"", guard, absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
    }
  }

  void AddText(std::string_view text) {
    text_ += ',';
    Append(text);
  }
  void AddBlanks(size_t count) { text_.append(count, ','); }
  void AddCell(const Column& column, uint32_t row) {
    TextStore store;
    const Cell cell = WrittenCell(column, row, comparer_.question().reading.zone, store);
    cell.is_null() ? AddBlanks(1) : AddText(PrintCell(cell));
  }

  absl::Status EndLine(Section section, size_t row_number) {
    text_ += '\n';
    TC_RETURN_IF_ERROR(sink_(int64_t{section} << 60 | static_cast<int64_t>(row_number), text_));
    text_.clear();
    return absl::OkStatus();
  }

  absl::Status ListColumns(std::span<const std::string> names, const std::string& side) {
    for (const std::string& name : names) {
      Start("column only in " + side, name);
      AddBlanks(2 + columns_.size());
      TC_RETURN_IF_ERROR(EndLine(kHead, 0));
    }
    return absl::OkStatus();
  }

  absl::Status ListCells(const ChangedBatch& batch) {
    std::vector<std::pair<uint32_t, size_t>> cells;
    for (size_t i = 0; i < columns_.size(); ++i) {
      for (const uint32_t place : batch.failures[i]) cells.emplace_back(place, i);
    }
    std::ranges::sort(cells);
    const std::vector<size_t>& keys = comparer_.keys();
    for (const auto& [place, wrong] : cells) {
      Start("changed", columns_[wrong].computed().name);
      AddCell(columns_[wrong].computed(), batch.rows[place]);
      AddCell(columns_[wrong].claimed(), batch.claims[place]);
      for (size_t i = 0; i < columns_.size(); ++i) {
        const bool names_row = keys.empty() || std::ranges::count(keys, i) > 0;
        names_row ? AddCell(columns_[i].computed(), batch.rows[place]) : AddBlanks(1);
      }
      TC_RETURN_IF_ERROR(EndLine(kChanged, comparer_.claim().row_numbers.Of(batch.claims[place])));
    }
    return absl::OkStatus();
  }

  absl::Status ListRows(Selection rows, Section section) {
    const bool are_claims = section == kUnexpected;
    const std::string difference = "row only in " + (are_claims ? sides_.claim : sides_.result);
    const RowNumbers& numbers =
        are_claims ? comparer_.claim().row_numbers : comparer_.answer().row_numbers;
    for (const uint32_t row : rows) {
      Start(difference, std::nullopt);
      AddBlanks(2);
      for (const ColumnPair& column : columns_) {
        AddCell(are_claims ? column.claimed() : column.computed(), row);
      }
      TC_RETURN_IF_ERROR(EndLine(section, numbers.Of(row)));
    }
    return absl::OkStatus();
  }

  const Comparer& comparer_;
  const std::vector<ColumnPair>& columns_;
  const Sides& sides_;
  LineSink sink_;
  std::string text_;
};

}  // namespace

absl::Status ListDifferences(const Comparer& comparer, const Differences& differences,
                             const Sides& sides, LineSink sink) {
  return Lister(comparer, sides, sink).List(differences);
}

absl::StatusOr<std::shared_ptr<Spool>> WriteListing(
    const Comparer& comparer, const Sides& sides, absl::FunctionRef<absl::Status(LineSink)> list) {
  auto spool = std::make_shared<Spool>();
  std::string block;
  const auto add = [&](int64_t /*rank*/, std::string_view line) {
    block += line;
    if (block.size() < kListingBlockBytes) return absl::OkStatus();
    return spool->Append(std::exchange(block, "")).status();
  };
  absl::Status status = Lister(comparer, sides, add).ListHead();
  if (status.ok()) status = list(add);
  if (status.ok()) status = spool->Append(block).status();
  TC_RETURN_IF_ERROR(Within("the list of differences", status));
  return spool;
}

absl::StatusOr<std::shared_ptr<Spool>> ListAll(const Comparer& comparer,
                                               const Differences& differences, const Sides& sides) {
  return WriteListing(comparer, sides, [&](LineSink sink) {
    return ListDifferences(comparer, differences, sides, sink);
  });
}

absl::Status CopyListing(const Spool& listing, std::ostream& out) {
  std::string block(kListingBlockBytes, '\0');
  for (int64_t offset = 0; out;) {
    TC_ASSIGN_OR_RETURN(const size_t size,
                        ReadExtent(listing.descriptor(), {0, INT64_MAX}, offset, block));
    if (size == 0) break;
    out.write(block.data(), static_cast<std::streamsize>(size));
    offset += static_cast<int64_t>(size);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
