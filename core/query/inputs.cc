#include "core/query/inputs.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/inputs/formats.h"

namespace tablecheck::query {
namespace {

absl::Status ReadWith(const OpenedReader& opened, TableFile::Reader reader) {
  return opened.ok() ? reader(**opened) : opened.status();
}

}  // namespace

absl::Status TableFile::Placed(const absl::Status& status) const {
  if (pointer.empty()) return InFile(name, status);
  return PathOf(status).empty() ? Within("", status, pointer) : status;
}

absl::Status TableFile::Read(const ReadContext& context, Reader reader) const {
  return Placed(open(context, reader));
}

Files::Named Files::Named::Parse(const std::string& text) {
  // In sales/year=2025/part.csv the sign is part of the path.
  if (const size_t sign = text.find('='); sign != std::string::npos && sign < text.find('/')) {
    return {text.substr(0, sign), text.substr(sign + 1)};
  }
  const std::filesystem::path file = std::filesystem::path(text).filename();
  return {(absl::EndsWithIgnoreCase(text, ".gz") ? file.stem() : file).stem().string(), text};
}

absl::Status ForEachFile(
    const Files& files,
    absl::FunctionRef<absl::Status(const LocalFile&, const std::string& path, Use)> visit) {
  if (std::ranges::count(files.tables, "-", &Files::Named::path) + (files.claimed == "-" ? 1 : 0) >
      1) {
    return Refusal(kInvalidValue, "", "standard input can be read only once");
  }
  const auto open = [&](const std::string& path, const Use& use) -> absl::Status {
    TC_ASSIGN_OR_RETURN(
        const auto file,
        LocalFile::Open(files, path, use ? Role::kTable : Role::kClaimed, files.on_progress));
    return InFile(file->name(), visit(*file, path, use));
  };
  for (const auto& [name, path] : files.tables) TC_RETURN_IF_ERROR(open(path, name));
  return files.claimed ? open(*files.claimed, kClaim) : absl::OkStatus();
}

Resources InlineResources() { return {.max_memory_bytes = 64 << 20, .max_seconds = 5}; }

absl::Status Inputs::Add(Use use, TableFile file) {
  if (++file_count_ > kMaxFiles) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a query may have at most ", kMaxFiles, " files"));
  }
  if (use && use->empty()) return Refusal(kMissingField, file.pointer, "a table needs a name");
  if (!use && claim_) return Refusal(kMalformedRequest, "", "there can be one claimed table");
  (use ? tables_[*use].emplace_back() : claim_.emplace()) = std::move(file);
  return absl::OkStatus();
}

absl::Status Inputs::AddCopy(Use use, TableFile file, const ByteSource& bytes) {
  TC_ASSIGN_OR_RETURN(const Extent extent, spool_.Append(bytes));
  file.size = extent.size;
  file.open = [this, extent, format = file.format](const ReadContext& context,
                                                   TableFile::Reader reader) {
    return ReadWith(
        OpenExtent(format, spool_.descriptor(), extent, [](double) {}, context), reader);
  };
  return Add(std::move(use), std::move(file));
}

absl::Status Inputs::AddFiles(const Files& files, const Options& options) {
  TC_RETURN_IF_ERROR(ForEachFile(files, [&](const LocalFile& first, const std::string& path,
                                            Use use) {
    TableFile file{first.name(), first.format(), options, first.version().size.value_or(0)};
    if (!first.version().size || path == "-")
      return AddCopy(std::move(use), std::move(file), first.Bytes());
    // There may be more files than a process can hold open.
    file.open = [&files, this, path, role = use ? Role::kTable : Role::kClaimed,
                 version = first.version()](const ReadContext& context,
                                            TableFile::Reader reader) -> absl::Status {
      TC_ASSIGN_OR_RETURN(const auto again, LocalFile::Open(files, path, role, files.on_progress));
      TC_RETURN_IF_ERROR(again->CheckIs(version));
      return ReadWith(again->OpenReader(resources_, context), reader);
    };
    return Add(std::move(use), std::move(file));
  }));
  return files.claimed_rows != nullptr
             ? AddInline(kClaim, options, *files.claimed_rows, "claimed_", nullptr)
             : absl::OkStatus();
}

absl::Status Inputs::AddInline(Use use, const Options& options, Tables& request,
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
  file.open = [&request, rows, csv](const ReadContext& context, TableFile::Reader reader) {
    return ReadWith(
        csv != nullptr ? OpenCsv(BytesOf(*csv), context) : OpenInlineRows(request, rows, context),
        reader);
  };
  return Add(std::move(use), std::move(file));
}

}  // namespace tablecheck::query
