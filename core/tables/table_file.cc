#include "core/tables/table_file.h"

#include "absl/strings/str_cat.h"
#include "core/wire/option_table.h"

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
    return ReadWith(csv != nullptr ? OpenMarkdownOrCsv(BytesOf(*csv), context)
                                   : OpenInlineRows(request, rows, context),
                    reader);
  };
  if (csv != nullptr) file.open_bytes = [csv] { return BytesOf(*csv); };
  return file;
}

RaisedDoubt TableFile::Placed(RaisedDoubt doubt) const {
  doubt.is_in_claim = options.text.is_claim;
  doubt.file = name;
  doubt.pointer = pointer;
  return doubt;
}

absl::Status TableFile::Placed(const absl::Status& status) const {
  if (status.ok()) return status;
  // Another file seldom has this one's layout.
  const std::string advice = OptionsOf(status);
  const OptionSpec* const option = FindOption(advice.substr(0, advice.find_first_of("=+\n")));
  const bool is_own = option != nullptr && option->group == OptionSpec::Group::kLayout;
  if (pointer.empty()) return InFile(name, is_own ? ForFile(name, status) : status);
  return PathOf(status).empty() ? Within("", status, pointer) : status;
}

absl::Status TableFile::Read(Columns& columns, Notes& notes, const Resources& resources,
                             Reader reader, bool is_preview) const {
  if (!sheet.empty() && format != v1::TABLE_FORMAT_XLSX) {
    return Placed(Refusal(kInvalidValue, "", "only a workbook has sheets"));
  }
  Notes own;
  const ReadContext context{columns,
                            own,
                            options.text,
                            resources,
                            options.reading.null_tokens,
                            sheet,
                            is_preview,
                            options.reading.readings,
                            *odd_lines ? &odd_lines->value() : nullptr};
  const absl::Status status = open(context, reader);
  notes.AddAll(own.all());
  for (const RaisedDoubt& doubt : own.doubts()) notes.Raise(Placed(doubt));
  return Placed(status);
}

}  // namespace tablecheck
