// The tables of one check, each opened when it is first named.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/tables/file_source.h"
#include "core/tables/inputs.h"

namespace tablecheck {

// Use from one thread.
class TableCatalog {
 public:
  // The references must outlive it.
  TableCatalog(const InputFiles& files, FileSource::Setup setup, Job& job, Notes& notes)
      : files_(files), setup_(std::move(setup)), job_(job), notes_(notes) {}

  // Only the tables of a whole database have schemas. For any other, `schema` is ignored.
  absl::StatusOr<Source*> Find(std::string_view schema, std::string_view name);
  // Forgets its tables, which will be opened in that way.
  void Reset(FileSource::Setup setup);
  const FileSource::Setup& setup() const { return setup_; }

  // As for FileSource, of all that have been opened.
  absl::StatusOr<bool> VerifyCells();
  void ReportCells(Notes& notes) const;
  bool is_unread() const { return sources_.empty(); }
  bool Any(bool (FileSource::*test)() const) const;
  int64_t rows_read() const;     // Each table's once.
  int64_t rows_scanned() const;  // In all runs together.

 private:
  const InputFiles& files_;
  FileSource::Setup setup_;
  Job& job_;
  Notes& notes_;
  std::map<std::string, std::unique_ptr<FileSource>> sources_;
};

}  // namespace tablecheck
