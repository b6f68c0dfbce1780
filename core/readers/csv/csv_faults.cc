#include "core/readers/csv/csv_faults.h"

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsLineEnd(char byte) { return byte == '\n' || byte == '\r'; }

// A quote left open swallows the rows up to the next quote, and text then follows that one.
size_t FindStrayQuote(std::string_view rows, char delimiter) {
  const auto ends_field = [&](char byte) { return byte == delimiter || IsLineEnd(byte); };
  for (size_t at = rows.find('"'); at != kNone; at = rows.find('"', at + 1)) {
    if (at > 0 && !ends_field(rows[at - 1])) continue;
    const size_t opening = at;
    while ((at = rows.find('"', at + 1)) != kNone && rows.substr(at + 1).starts_with('"')) ++at;
    if (at == kNone) break;
    size_t next = at + 1;
    while (next < rows.size() && rows[next] == ' ' && delimiter != ' ') ++next;
    if (next < rows.size() && !ends_field(rows[next])) return opening;
  }
  return kNone;
}

size_t FindLine(std::string_view rows, std::string_view line) {
  for (size_t at = 0; !line.empty(); at += line.size()) {
    // string_view::find is several times slower when the first byte is common.
    const void* found = memmem(rows.data() + at, rows.size() - at, line.data(), line.size());
    if (found == nullptr) break;
    at = static_cast<const char*>(found) - rows.data();
    const std::string_view before = absl::StripSuffix(rows.substr(0, at), "\xEF\xBB\xBF");
    const std::string_view after = rows.substr(at + line.size());
    if ((before.empty() || IsLineEnd(before.back())) && !after.empty() && IsLineEnd(after[0])) {
      return before.size();
    }
  }
  return kNone;
}

}  // namespace

std::optional<CsvFault> FindCsvFault(std::string_view rows, char delimiter,
                                     std::string_view header) {
  const size_t quote = FindStrayQuote(rows, delimiter);
  if (const size_t repeat = FindLine(rows.substr(0, quote), header); repeat != kNone) {
    return CsvFault{repeat,
                    Refusal(kAmbiguousInput, "",
                            "this line repeats the header; name each file on its own instead of "
                            "joining them, or if it is data, quote one of its fields")};
  }
  if (quote == kNone) return std::nullopt;
  return CsvFault{quote, Refusal(kMalformedTable, "",
                                 "a field opens with a quote, and text follows its closing quote; "
                                 "is a quote left open, or not doubled?")};
}

absl::Status CheckIsNotAnotherFormat(std::string_view start) {
  const auto use = [](std::string_view what, std::string_view format) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat("this looks like ", what, ", not CSV; use --format ", format));
  };
  if (start.starts_with("PAR1\x15")) return use("Parquet", "parquet");
  if (start.starts_with({"ARROW1\0", 7}) || start.starts_with("\xFF\xFF\xFF\xFF")) {
    return use("Arrow", "arrow");
  }
  if (start.starts_with("PK\x03\x04")) {
    return Refusal(kMalformedTable, "",
                   "this is a workbook or a zip file, not CSV; save the sheet as CSV");
  }
  start = absl::StripLeadingAsciiWhitespace(start);
  const bool is_array = absl::ConsumePrefix(&start, "[");
  start = absl::StripLeadingAsciiWhitespace(start);
  if (absl::ConsumePrefix(&start, "{") &&
      absl::StripLeadingAsciiWhitespace(start).starts_with('"')) {
    return use("JSON", is_array ? "json" : "jsonl");
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
