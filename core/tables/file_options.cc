#include "core/tables/file_options.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "core/wire/option_table.h"

namespace tablecheck {
namespace {

absl::Status Invalid(const RequestPath& path, std::string_view field, std::string_view detail) {
  return Refusal(kInvalidValue, path.Member(field).ToPointer(), detail);
}

void ReadLayout(const v1::QueryQuestion& message, TextOptions& text) {
  if (message.has_total_row()) text.skip_total_rows = message.total_row() == v1::TOTAL_ROW_SKIP;
  if (message.has_header_line()) text.header_line = message.header_line();

  text.footer_lines = message.footer_lines();

  text.takes_short_rows = message.short_rows();
  if (message.has_quotes()) {
    constexpr std::array kQuotes = {Quotes::kDouble, Quotes::kNone, Quotes::kBackslash};
    text.quotes = kQuotes.at(message.quotes() - v1::QUOTES_DOUBLE);
  }
}

}  // namespace

absl::StatusOr<FileOptions> FileOptions::Read(const v1::QueryQuestion& message,
                                              const RequestPath& path) {
  TC_RETURN_IF_ERROR(CheckOptionRanges(message, path));
  FileOptions options;
  if (message.has_time_zone()) {
    const absl::StatusOr<Zone> zone = Zone::Named(message.time_zone());
    TC_RETURN_IF_ERROR(Within("", zone.status(), path.Member("time_zone").ToPointer()));
    options.reading.zone = *zone;
  }

  options.reading.null_tokens.assign(message.null_tokens().begin(), message.null_tokens().end());
  options.reading.spelling.numbers = {message.decimal_comma(), message.thousands()};
  if (message.has_date_order()) {
    options.reading.spelling.dates =
        message.date_order() == v1::DATE_ORDER_MDY ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  }
  ReadLayout(message, options.text);
  options.text.numbers_have_commas = message.decimal_comma() || message.thousands();
  // iconv would take a suffix such as //IGNORE as leave to drop bytes.
  if (message.encoding().find('/') != std::string::npos) {
    return Invalid(path, "encoding", "expected a name like windows-1252");
  }
  options.text.encoding = message.encoding();
  if (message.has_delimiter()) {
    const std::string& written = message.delimiter();
    const std::string delimiter = written == "tab" || written == "\\t" ? "\t" : written;
    if (delimiter.size() != 1 ||
        std::string_view("\"\r\n\0", 4).find(delimiter[0]) != std::string_view::npos) {
      return Invalid(path, "delimiter",
                     "expected one ASCII character, other than a quote or a line end");
    }
    options.text.delimiter = delimiter[0];
  }
  return options;
}

}  // namespace tablecheck
