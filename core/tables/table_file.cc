#include "core/tables/table_file.h"

#include "absl/strings/str_cat.h"

namespace tablecheck {
absl::StatusOr<TableFile> TableFile::Inline(const FileOptions& options, Tables& request,
                                            const std::string& prefix, const std::string* csv) {
  const std::string rows = prefix + "rows";
  TableFile file{.format = csv != nullptr ? v1::TABLE_FORMAT_CSV : v1::TABLE_FORMAT_JSON,
                 .options = options,
                 .size = csv != nullptr ? std::ssize(*csv) : 0,
                 .pointer = absl::StrCat("/", prefix, csv != nullptr ? "csv" : "rows"),
                 .has_column_order = csv != nullptr || request.keeps_column_order()};
  if (csv != nullptr) {
    TC_RETURN_IF_ERROR(request.Scan(rows, [&](const Record& /*record*/) {
      return Refusal(kInvalidValue, file.pointer, "give rows or CSV, not both");
    }));
  } else if (request.IsOmitted(rows)) {
    return Refusal(kMissingField, file.pointer, "give rows or CSV");
  }
  file.open = [&request, rows, csv](const ReadContext& context, Reader reader) {
    return ReadWith(
        csv != nullptr ? OpenCsv(BytesOf(*csv), context) : OpenInlineRows(request, rows, context),
        reader);
  };
  return file;
}

absl::Status TableFile::Placed(const absl::Status& status) const {
  if (pointer.empty()) return InFile(name, status);
  return PathOf(status).empty() ? Within("", status, pointer) : status;
}

absl::Status TableFile::Read(Columns& columns, Notes& notes, const Resources& resources,
                             Reader reader, bool is_preview) const {
  if (!sheet.empty() && format != v1::TABLE_FORMAT_XLSX) {
    return Placed(Refusal(kInvalidValue, "", "only a workbook has sheets"));
  }
  const ReadContext context{
      columns, notes, options.text, resources, options.reading.null_tokens, sheet, is_preview};
  return Placed(open(context, reader));
}

}  // namespace tablecheck
