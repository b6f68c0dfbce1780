// One table of a database. Its named columns are copied to disk when they are first scanned, so
// the database is read once however many passes a check takes.
#pragma once

#include <set>

#include "core/engine/batch_file.h"
#include "core/readers/database.h"
#include "core/tables/database_address.h"
#include "core/tables/table_file.h"

namespace tablecheck {

// Use from one thread.
class DatabaseTable {
 public:
  DatabaseTable(std::shared_ptr<Database> database, DatabaseAddress address, StoredTable stored)
      : database_(std::move(database)), address_(std::move(address)), stored_(std::move(stored)) {}

  // `name` is what stands after the #.
  static TableFile AsFile(const std::shared_ptr<DatabaseTable>& table, std::string_view name,
                          const FileOptions& options);

  // For checks that are to come, which may name any column.
  void NameAllColumns() { names_all_ = true; }
  const StoredTable& stored() const { return stored_; }
  // Once it has been opened.
  const DatabaseColumn& column(size_t position) const { return columns_[position]; }
  // Likewise. It refuses text that we would read as a value or as null, and SQLite would not.
  absl::Status CheckTextBesideNumbers(size_t column,
                                      std::span<const std::string> null_tokens) const;

 private:
  // What a column of any types has turned out to hold.
  struct Found {
    static constexpr size_t kMaxLookalikes = 32;

    void Add(const Vector& cells);
    DatabaseColumn Settle(DatabaseColumn column) const;

    unsigned kinds = 0;
    bool has_words = false;            // Text that is no date or time.
    std::set<std::string> lookalikes;  // The first texts that are empty, or read as values.
  };
  class Reader;

  absl::Status Open(const ReadContext& context, TableFile::Reader reader);
  absl::Status Describe();
  absl::Status Name(std::span<const size_t> wanted, const ReadContext& context);
  // Unless the copy has those columns, makes one of all that have been named.
  absl::Status Copy(std::span<const size_t> wanted);
  const Found& FoundIn(size_t column) const {
    return found_[std::ranges::lower_bound(copied_, column) - copied_.begin()];
  }
  DatabaseColumn Settled(size_t column) const;

  std::shared_ptr<Database> database_;
  DatabaseAddress address_;
  StoredTable stored_;
  std::optional<absl::Status> health_;  // Once it has been described. A fault stays.
  std::vector<DatabaseColumn> columns_;
  int64_t row_count_ = 0;  // An estimate, until it has been copied.
  bool names_all_ = false;
  std::set<size_t> named_;

  std::unique_ptr<BatchFile> copy_;
  std::vector<size_t> copied_;
  std::vector<Found> found_;  // For each of those.
  std::vector<BatchFile::Place> batches_;
};

}  // namespace tablecheck
