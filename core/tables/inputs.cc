#include "core/tables/inputs.h"
#include "core/tables/databases.h"

#include <fnmatch.h>
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tablecheck {

bool IsNamedBy(std::string_view text, const Use& use, std::string_view path) {
  if (use ? NamesAreAlike(text, *use) : text == "claimed") return true;
  const std::string shown = text == "-" ? "standard input" : ShownPath(text);
  text = shown;
  text = absl::StripSuffix(absl::StripPrefix(text, "./"), "/");
  path = absl::StripPrefix(path, "./");
  return !text.empty() && absl::ConsumePrefix(&path, Printable(text)) &&
         (path.empty() || path.find_first_of("/#!") == 0);
}

bool IsPathTo(std::string_view text, std::string_view path) {
  text = absl::StripSuffix(absl::StripPrefix(text, "./"), "/");
  const std::string given =
      absl::StrCat("/", absl::StripPrefix(absl::StripPrefix(path, "./"), "/"));
  if (path.empty() || text.find_first_of("./") == std::string_view::npos) return false;
  if (absl::StrCat("/", text).ends_with(given)) return true;
  const std::string pattern = absl::StrCat(text.starts_with('/') ? "" : "*/", Printable(text));
  return std::ranges::any_of(std::array{"", "[/#!]*"}, [&](const char* end) {
    return fnmatch((pattern + end).c_str(), given.c_str(), 0) == 0;
  });
}

absl::Status Inputs::Add(const Use& use, TableFile file) {
  if (++file_count_ > kMaxFiles) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a check may have at most ", kMaxFiles, " files"));
  }
  if (use && use->empty()) return Refusal(kMissingField, file.pointer, "a table needs a name");
  for (const v1::OwnOptions& own : own_options_) {
    if (!IsNamedBy(own.file(), use, file.name)) continue;
    TC_RETURN_IF_ERROR(file.options.Take(own, kQuestion));
    named_files_.insert(own.file());
  }
  last_use_ = use;
  last_ = &(use ? files_.tables[*use] : files_.claim).emplace_back(std::move(file));
  return absl::OkStatus();
}

absl::Status Inputs::Receive(const Use& use, TableFile file, ByteSource bytes) {
  const auto arrival = std::make_shared<Arrival>(file.format, std::move(bytes));
  const size_t limit = std::min(Arrival::kMaxHeldBytes, Work::resources().max_memory_bytes / 4);
  const absl::StatusOr<size_t> size = arrival->Hold(limit - std::min(limit, held_bytes_));
  TC_RETURN_IF_ERROR(file.Placed(size.status()));
  // Its size only decides how quickly the result comes.
  file.size = static_cast<int64_t>(arrival->is_flowing() ? 16 * Arrival::kMaxHeldBytes : *size);
  file.arrival = arrival;
  file.open_bytes = [arrival] { return arrival->Bytes(); };
  file.open = [arrival](const ReadContext& context, TableFile::Reader reader) {
    return ReadWith(arrival->Open(context), reader);
  };
  if (!arrival->can_flow() || (!arrival->is_flowing() && held_bytes_ > limit)) {
    TC_RETURN_IF_ERROR(file.Placed(arrival->MoveTo(spool_)));
  } else if (!arrival->is_flowing()) {
    held_bytes_ += *size;
  }
  return Add(use, std::move(file));
}

absl::Status Inputs::AddInline(const Use& use, const FileOptions& options, Tables& request,
                               const std::string& prefix, const std::string* csv) {
  TC_ASSIGN_OR_RETURN(TableFile file, TableFile::Inline(options, request, prefix, csv));
  return Add(use, std::move(file));
}

absl::Status Inputs::SpoolLast() {
  if (last_ == nullptr || !last_->is_flowing()) return absl::OkStatus();
  return last_->Placed(last_->arrival->MoveTo(spool_));
}

absl::StatusOr<bool> Inputs::TakeNext() {
  TC_RETURN_IF_ERROR(SpoolLast());
  TC_ASSIGN_OR_RETURN(const bool has_more, supplier_ ? supplier_(*this) : false);
  if (!has_more) supplier_ = nullptr;
  return has_more;
}

absl::Status Inputs::Load(Supplier supplier) {
  supplier_ = std::move(supplier);
  while (true) {
    TC_ASSIGN_OR_RETURN(const bool has_more, TakeNext());
    if (!has_more) return absl::OkStatus();
    if (last_use_ && last_->is_flowing()) break;
  }
  flowing_table_ = last_use_;
  return absl::OkStatus();
}

absl::Status Inputs::Load(const Files& files, const FileOptions& options) {
  TC_ASSIGN_OR_RETURN(std::vector<LocalFile> found, files.Find());
  files_.unread_tables = files.unread_tables;
  const auto databases = std::make_shared<Databases>(files);
  TC_ASSIGN_OR_RETURN(auto offered, databases->Offered(files.database, options));
  for (auto& [name, file] : offered) {
    const auto hides_it = [&](const Files::Named& given) {
      return NamesAreAlike(given.name, name);
    };
    if (std::ranges::none_of(files.tables, hides_it)) {
      TC_RETURN_IF_ERROR(Add(name, std::move(file)));
    }
  }
  if (files.claimed_rows != nullptr) {
    TC_RETURN_IF_ERROR(AddInline(kClaim, options, *files.claimed_rows, "claimed_", nullptr));
  }
  return Load([&, databases, found = std::move(found),
               next = size_t{0}](Inputs& inputs) mutable -> absl::StatusOr<bool> {
    if (next == found.size()) return false;
    const LocalFile& local = found[next++];
    const FileOptions& own = local.own_options != nullptr ? *local.own_options : options;
    TC_ASSIGN_OR_RETURN(TableFile file, local.address ? databases->Find(*local.address, own)
                                                      : local.AsTableFile(files, own));
    if (local.version || local.address) {
      TC_RETURN_IF_ERROR(inputs.Add(local.table, std::move(file)));
      return true;
    }
    TC_ASSIGN_OR_RETURN(ByteSource bytes, local.OpenBytes(files));
    TC_RETURN_IF_ERROR(inputs.Receive(local.table, std::move(file), std::move(bytes)));
    return true;
  });
}

absl::StatusOr<std::optional<TableFile>> Inputs::NextFlowing() {
  while (true) {
    TC_ASSIGN_OR_RETURN(const bool has_more, TakeNext());
    if (!has_more) return std::nullopt;
    if (last_use_ == flowing_table_) return *last_;
  }
}

absl::Status Inputs::Drain() {
  flowing_table_.reset();
  for (bool has_more = true; has_more;) {
    TC_ASSIGN_OR_RETURN(has_more, TakeNext());
  }
  for (const v1::OwnOptions& own : own_options_) {
    if (named_files_.contains(own.file())) continue;
    return Refusal(kInvalidValue, "/question/for_file",
                   Quote(ShownPath(own.file())) + " names no file, folder or table of this check");
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
