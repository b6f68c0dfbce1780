#include "core/readers/csv/other_formats.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck {

absl::Status CheckIsNotAnotherFormat(std::string_view start) {
  const auto use = [](std::string_view what, std::string_view format) {
    return Refusal(kAmbiguousInput, "", absl::StrCat("this looks like ", what, ", not CSV; use"),
                   {{"format", std::string(format)}});
  };
  if (start.starts_with("PAR1\x15")) return use("Parquet", "parquet");
  if (start.starts_with({"ARROW1\0", 7}) || start.starts_with("\xFF\xFF\xFF\xFF")) {
    return use("Arrow", "arrow");
  }
  if (start.starts_with("PK\x03\x04")) return use("a workbook or a zip file", "xlsx");
  if (start.starts_with("\xD0\xCF\x11\xE0")) {
    return Refusal(kMalformedTable, "", "this is an old workbook, not CSV; save it as xlsx");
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
