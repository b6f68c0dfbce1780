// The reading of a report's figures and blocks, its arithmetic, a check and the page.
// The first byte chooses Markdown or CSV, or else a cell's number format and its formula.
#include "absl/log/check.h"
#include "core/readers/xlsx/shown_numbers.h"
#include "core/report/arithmetic/arithmetic.h"
#include "core/tools/tools.h"
#include "core/wire/json_writer.h"
#include "simdjson.h"

namespace tablecheck {
namespace {

void FuzzCell(std::string_view text) {
  report::Document document{.format = v1::TABLE_FORMAT_XLSX, .sheets = {{"S"}}};
  const Workbook book{.format_codes = {{0, std::string(text.substr(0, text.find('\n')))}}};
  for (int row = 1; row <= 4; ++row) {
    const ShownNumber shown = ShowNumber(Rational(-20'005 + 10'003 * row) / 8, {}, book);
    report::Passage& cell =
        document.passages.emplace_back(ShownCell{row, 1, shown.text, shown.shift});
    cell.number = report::ReadNumberCell(cell.text, /*decimal_comma=*/false);
    cell.formula = {std::string(text.substr(text.find('\n') + 1)), row - 1};
    document.sheets[0].cells.push_back(row - 1);
  }
  report::Report read = report::Report::Of(std::move(document)).value();
  report::Account account(read);
  report::Arithmetic(read).Settle(account);
}

void FuzzText(std::string_view text, bool is_csv) {
  const std::string request =
      R"({"report":)" + JsonString(text) + (is_csv ? R"(,"format":"csv")" : "") +
      R"(,"tables":[{"name":"t","csv":"k,d,x\na,2025-01-02,1204.55\nb,2025-02-03,9310.12\n"}],)"
      R"("question":{"html":true,"ignore":["ISO 1"],"checks":[)"
      R"({"quote":"Key","sql":"SELECT k, sum(x) FROM t GROUP BY 1"},)"
      R"({"quote":"about 2","sql":"SELECT count(*) FROM t WHERE x > 7"}]}})";
  std::string reply;
  const absl::Status status =
      FindTool("table-report-check").value()->RunJson(request, reply).status();
  CHECK(status.ok() || !CauseOf(status).empty()) << status;
  CHECK(simdjson::validate_utf8(reply));
}

}  // namespace
}  // namespace tablecheck

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (input.empty() || !simdjson::validate_utf8(input.substr(1))) return 0;
  if (input[0] == 'X') {
    tablecheck::FuzzCell(input.substr(1));
  } else {
    tablecheck::FuzzText(input.substr(1), input[0] == 'C');
  }
  return 0;
}
