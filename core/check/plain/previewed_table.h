// Holds a table's first files back until their rows have settled how its columns are spelt.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/tables/preview.h"

namespace tablecheck::audit {

class PreviewedTable {
 public:
  using Reader = std::function<absl::Status(TableReader&)>;

  // `read` gets each file in order. The references must outlive it.
  PreviewedTable(const std::vector<std::string>& names, Role role, const Reading& reading,
                 const Resources& resources, Reader read);

  // A file that it holds back has been previewed to its end.
  absl::Status Add(TableFile file);
  // Reads those that it still holds.
  absl::Status Flush();

  // For each column. They are settled before the first file with untyped cells is read.
  const std::vector<Spelling>& spellings() const { return spellings_; }
  const Columns& columns() const { return columns_; }
  const Notes& notes() const { return notes_; }

 private:
  // Of files with no rows, any number could come.
  static constexpr size_t kMaxHeldFiles = 10'000;

  const std::vector<std::string>& names_;
  Role role_;
  const Reading& reading_;
  const Resources& resources_;
  Reader read_;
  Columns columns_;
  Notes notes_;
  std::optional<Preview> preview_;  // Until it is over.
  std::vector<TableFile> held_;
  std::vector<Spelling> spellings_;
};

}  // namespace tablecheck::audit
