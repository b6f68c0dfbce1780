#include "core/tables/file_options.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "core/readers/printed_sheet.h"
#include "core/wire/alike_fields.h"
#include "core/wire/option_table.h"

namespace tablecheck {
namespace {

absl::Status Invalid(const RequestPath& path, std::string_view field, std::string_view detail) {
  return Refusal(kInvalidValue, path.Member(field).ToPointer(), detail);
}

void TakeLayout(const v1::OwnOptions& own, TextOptions& text) {
  if (own.has_total_row()) text.skip_total_rows = own.total_row() == v1::TOTAL_ROW_SKIP;
  if (own.has_header_line()) text.header_line = own.header_line();
  if (own.has_unit_lines()) text.unit_lines = own.unit_lines();
  if (own.has_footer_lines()) text.footer_lines = own.footer_lines();
  text.shares_header_line &= !own.has_header_line();
  text.shares_footer_lines &= !own.has_footer_lines();
  if (own.has_short_rows()) text.takes_short_rows = own.short_rows();
  if (own.has_quotes()) {
    constexpr std::array kQuotes = {Quotes::kDouble, Quotes::kNone, Quotes::kBackslash};
    text.quotes = kQuotes.at(own.quotes() - v1::QUOTES_DOUBLE);
  }
  if (std::ranges::count(own.null_tokens(), "") > 0) text.keeps_empty_rows = true;
  if (std::ranges::count(own.no_null_tokens(), "") > 0) text.keeps_empty_rows = false;
  text.repeats_merged_numbers |= std::ranges::count(own.no_null_tokens(), kMergedAbove) > 0;
}

void TakeSpellings(const v1::OwnOptions& own, Reading& reading) {
  if (!own.null_tokens().empty()) {
    reading.null_tokens.assign(own.null_tokens().begin(), own.null_tokens().end());
  }
  if (!own.no_null_tokens().empty()) {
    reading.no_null_tokens.assign(own.no_null_tokens().begin(), own.no_null_tokens().end());
  }
  std::erase_if(reading.null_tokens, [&](const std::string& token) {
    return std::ranges::count(own.no_null_tokens(), token) > 0;
  });
  if (own.has_text()) reading.has_tidy_text = own.text() == v1::TEXT_RULE_TIDY;
  if (own.has_decimal_comma()) reading.spelling.numbers.decimal_comma = own.decimal_comma();
  if (own.has_thousands()) reading.spelling.numbers.thousands = own.thousands();
  if (own.has_date_order()) {
    reading.spelling.dates =
        own.date_order() == v1::DATE_ORDER_MDY ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  }
}

}  // namespace

absl::Status FileOptions::Take(const v1::OwnOptions& own, const RequestPath& path) {
  TC_RETURN_IF_ERROR(CheckOptionRanges(own, path));
  for (const std::string& token : own.null_tokens()) {
    if (std::ranges::count(own.no_null_tokens(), token) == 0) continue;
    return Invalid(path, "no_null_tokens", Quote(token) + " is also named as null");
  }
  TakeSpellings(own, reading);
  TakeLayout(own, text);
  text.numbers_have_commas =
      reading.spelling.numbers.decimal_comma || reading.spelling.numbers.thousands;
  // iconv would take a suffix such as //IGNORE as leave to drop bytes.
  if (own.encoding().find('/') != std::string::npos) {
    return Invalid(path, "encoding", "expected a name like windows-1252");
  }
  if (own.has_encoding()) text.encoding = own.encoding();
  if (!own.has_delimiter()) return absl::OkStatus();
  const std::string& written = own.delimiter();
  const std::string delimiter = written == "tab" || written == "\\t" ? "\t" : written;
  if (delimiter.size() != 1 ||
      std::string_view("\"\r\n\0", 4).find(delimiter[0]) != std::string_view::npos) {
    return Invalid(path, "delimiter",
                   "expected one ASCII character, other than a quote or a line end");
  }
  text.delimiter = delimiter[0];
  return absl::OkStatus();
}

absl::StatusOr<FileOptions> FileOptions::Read(const v1::QueryQuestion& message) {
  TC_RETURN_IF_ERROR(CheckOptionRanges(message, kQuestion));
  FileOptions options{.trusts_files = message.trust_files()};
  if (message.has_time_zone()) {
    const absl::StatusOr<Zone> zone = Zone::Named(message.time_zone());
    TC_RETURN_IF_ERROR(Within("", zone.status(), kQuestion.Member("time_zone").ToPointer()));
    options.reading.zone = *zone;
  }
  v1::OwnOptions shared;
  CopyAlikeFields(message, shared);
  TC_RETURN_IF_ERROR(options.Take(shared, kQuestion));
  options.text.is_in_diff = message.same_columns();
  options.text.shares_header_line = options.text.shares_footer_lines = true;
  return options;
}

}  // namespace tablecheck
