// CSV text: our tokenizer against Arrow's parser, and its shortcuts against plain loops.
#include <arrow/csv/parser.h>
#include <arrow/memory_pool.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/text_input.h"

namespace tablecheck {
namespace {

struct Field {
  std::string value;
  bool is_quoted = false;
};

struct Row {
  std::vector<Field> fields;
  size_t end = 0;
};

// One row at a time, since Arrow wants the rows of a block to be equally wide.
std::vector<Row> RowsByArrow(std::string_view text, char delimiter) {
  arrow::csv::ParseOptions dialect;
  dialect.delimiter = delimiter;
  dialect.newlines_in_values = true;
  dialect.ignore_empty_lines = false;
  std::vector<Row> rows;
  for (size_t offset = 0; offset < text.size();) {
    arrow::csv::BlockParser parser(arrow::system_memory_pool(), dialect, -1, -1,
                                   /*max_num_rows=*/1);
    uint32_t size = 0;
    // It fails if there is no whole row to take the width from.
    if (!parser.Parse(text.substr(offset), &size).ok() || parser.num_rows() == 0) break;
    offset += size;
    Row& row = rows.emplace_back(Row{.end = offset});
    const auto add = [&](const uint8_t* data, uint32_t length, bool is_quoted,
                         bool /*is_missing*/) {
      row.fields.push_back({{reinterpret_cast<const char*>(data), length}, is_quoted});
      return arrow::Status::OK();
    };
    CHECK(parser.VisitLastRow(add).ok());
  }
  return rows;
}

std::optional<size_t> StrayQuoteSlowly(std::string_view text, char delimiter) {
  const auto ends_field = [&](char byte) { return byte == delimiter || IsLineEnd(byte); };
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '"' || (at > 0 && !ends_field(text[at - 1]))) continue;
    const size_t opening = at++;
    while (at < text.size() && (text[at] != '"' || text.substr(at).starts_with("\"\""))) {
      at += text[at] == '"' ? 2 : 1;
    }
    size_t next = at + 1;
    while (next < text.size() && text[next] == ' ' && delimiter != ' ') ++next;
    if (next < text.size() && !ends_field(text[next])) return opening;
  }
  return std::nullopt;
}

void CheckFields(CsvTokenizer& tokens, uint32_t first_field, const Row& row) {
  for (size_t column = 0; column < row.fields.size(); ++column) {
    const Field& field = row.fields[column];
    CHECK_EQ(tokens.Value(first_field + column), field.value);
    CHECK_EQ(tokens.IsQuoted(first_field + column), field.is_quoted);
    Cell cell;
    const bool is_null = field.value.empty() && !field.is_quoted;
    CHECK_EQ(tokens.ReadColumn({&first_field, 1}, column, &cell).has_nulls, is_null);
    CHECK(is_null ? cell.is_null() : cell.text() == field.value);
  }
}

void Fuzz(std::string_view text, char delimiter) {
  const std::vector<Row> rows = RowsByArrow(text, delimiter);
  CsvTokenizer tokens(delimiter);
  tokens.Split(text);
  CHECK_EQ(tokens.row_count(), rows.size());
  CHECK(tokens.stray_quote() == StrayQuoteSlowly(text, delimiter));
  size_t first_field = 0;
  size_t whole_size = 0;
  int64_t line_count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    CHECK_EQ(tokens.RowStart(i + 1), rows[i].end);
    CHECK_EQ(tokens.Width(i, first_field, rows[0].fields.size()), rows[i].fields.size());
    CheckFields(tokens, static_cast<uint32_t>(first_field), rows[i]);
    first_field += rows[i].fields.size();
    if (rows[i].end < text.size() || !text.ends_with('\r')) whole_size = rows[i].end;
  }
  CHECK_EQ(WholeCsvRowsSize(text, delimiter), whole_size);
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' || (text[at] == '\n' && (at == 0 || text[at - 1] != '\r'))) ++line_count;
  }
  CHECK_EQ(CountLineEnds(text), line_count);
}

}  // namespace
}  // namespace tablecheck

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const char delimiter : {',', ' '}) {
    tablecheck::Fuzz({reinterpret_cast<const char*>(data), size}, delimiter);
  }
  return 0;
}
