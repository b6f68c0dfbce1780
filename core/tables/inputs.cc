#include "core/tables/inputs.h"

#include "absl/strings/str_cat.h"

namespace tablecheck::query {

absl::Status Inputs::Add(const Use& use, TableFile file) {
  if (++file_count_ > kMaxFiles) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a query may have at most ", kMaxFiles, " files"));
  }
  if (use && use->empty()) return Refusal(kMissingField, file.pointer, "a table needs a name");
  (use ? files_.tables[*use] : files_.claim).push_back(std::move(file));
  return absl::OkStatus();
}

absl::Status Inputs::AddFiles(const Files& files, const Options& options) {
  TC_ASSIGN_OR_RETURN(const std::vector<LocalFile> found, files.Find());
  for (const LocalFile& local : found) {
    TC_ASSIGN_OR_RETURN(TableFile file, local.AsTableFile(files, options));
    if (!local.version) {
      TC_ASSIGN_OR_RETURN(const ByteSource bytes, local.OpenBytes(files));
      TC_RETURN_IF_ERROR(arrivals_.Copy(bytes, file));
    }
    TC_RETURN_IF_ERROR(Add(local.table, std::move(file)));
  }
  return files.claimed_rows != nullptr
             ? AddInline(kClaim, options, *files.claimed_rows, "claimed_", nullptr)
             : absl::OkStatus();
}

absl::Status Inputs::AddInline(const Use& use, const Options& options, Tables& request,
                               const std::string& prefix, const std::string* csv) {
  TC_ASSIGN_OR_RETURN(TableFile file, TableFile::Inline(options, request, prefix, csv));
  return Add(use, std::move(file));
}

}  // namespace tablecheck::query
