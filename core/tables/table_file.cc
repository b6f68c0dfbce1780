#include "core/tables/table_file.h"

#include <memory>

#include "absl/strings/str_cat.h"

namespace tablecheck {
namespace {

// Bytes that are kept while they are previewed, and then given again.
struct Replay {
  absl::StatusOr<size_t> Fetch(std::span<char> buffer) {
    if (end) return *end;
    absl::StatusOr<size_t> size = bytes(buffer);
    if (size.value_or(0) == 0) end = size;
    return size;
  }

  absl::StatusOr<size_t> Record(std::span<char> buffer) {
    if (!end && held_bytes >= Arrivals::kMaxPreviewBytes) return absl::OutOfRangeError("");
    TC_ASSIGN_OR_RETURN(const size_t size, Fetch(buffer));
    kept.append(buffer.data(), size);
    held_bytes += size;
    return size;
  }

  absl::StatusOr<size_t> Play(std::span<char> buffer) {
    if (kept.empty()) return Fetch(buffer);
    const size_t size = kept.copy(buffer.data(), buffer.size(), played);
    played += size;
    held_bytes -= size;
    if (played == kept.size()) std::string().swap(kept);
    return size;
  }

  ByteSource bytes;
  size_t& held_bytes;  // By all files together.
  std::string kept;
  size_t played = 0;
  std::optional<absl::StatusOr<size_t>> end;
};

}  // namespace

absl::StatusOr<TableFile> TableFile::Inline(const Options& options, Tables& request,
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
  if (columns.listing() != nullptr) return Placed(open(context, reader));
  const std::vector<std::optional<size_t>> keys = columns.StartFile(partition.names);
  TC_RETURN_IF_ERROR(Placed(open(context, [&](TableReader& own) {
    return partition.names.empty() ? reader(own) : reader(*partition.AddTo(own, keys));
  })));
  columns.EndFile(notes);
  return absl::OkStatus();
}

absl::Status Arrivals::Copy(const ByteSource& bytes, TableFile& file) {
  const absl::StatusOr<Extent> extent = spool_.Append(bytes);
  TC_RETURN_IF_ERROR(file.Placed(extent.status()));
  file.size = extent->size;
  file.open = [this, extent = *extent, format = file.format](const ReadContext& context,
                                                             TableFile::Reader reader) {
    return ReadWith(
        OpenExtent(format, spool_.descriptor(), extent, [](double) {}, context), reader);
  };
  return absl::OkStatus();
}

absl::Status Arrivals::Lend(ByteSource bytes, TableFile& file) {
  if (file.format == v1::TABLE_FORMAT_XLSX) return Copy(bytes, file);
  file.open = [replay = std::make_shared<Replay>(std::move(bytes), held_bytes_),
               format = file.format](const ReadContext& context, TableFile::Reader reader) {
    const ByteSource own =
        std::bind_front(context.is_preview ? &Replay::Record : &Replay::Play, replay);
    return ReadWith(OpenStream(format, own, context), reader);
  };
  return absl::OkStatus();
}

}  // namespace tablecheck
