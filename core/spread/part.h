// One process's part in an audit of a table that is spread over many. Somebody else moves the data.
//
//   rows ─ Gather ─▶ parcels ─ Take, Count ─▶ parcels ─ Take ─┐
//                              (for distinct values)          ├─ Judge ─▶ parcels ─ Take, Finish
//   claimed rows ─ Place ─────────────────────────────────────┘
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/spread/states.h"
#include "core/spread/summary.h"
#include "core/tables/table_file.h"

namespace tablecheck::spread {

// Tables are in Arrow's streaming format. After an error, discard it. Use from one thread.
class Part {
 public:
  // The same for every part.
  struct Setup {
    v1::AuditQuestion question;
    // These have the columns and no rows. The second is empty if there is no claimed table.
    std::string empty_table;
    std::string empty_claim;
    uint32_t bucket_count = 1;
    size_t max_memory_bytes = 0;
    bool has_all_letters = false;
  };

  // It refuses whatever can be refused before a row is read.
  static absl::StatusOr<std::unique_ptr<Part>> Start(Setup setup);

  bool has_distinct_values() const { return states_.has_distinct_values(); }
  // Then a claim that is wrong may hold with `has_all_letters`.
  bool depends_on_letters() const { return states_.depends_on_letters; }

  // It gives parcels only if the table of groups has been full. `name` is for errors.
  absl::StatusOr<std::vector<Parcel>> Gather(std::string_view table, const std::string& name);
  // The bucket of each claimed row.
  absl::StatusOr<std::vector<uint32_t>> Place(std::string_view claim);
  absl::Status Take(std::string_view parcel);
  // These two are for when it has taken all parcels of one bucket, and no others.
  absl::Status Count();
  absl::Status Judge(std::string_view claim);
  // All that it holds.
  absl::StatusOr<std::vector<Parcel>> HandOn();
  // Once it has taken what every judge has handed on.
  absl::StatusOr<v1::AuditTableResponse> Finish();

 private:
  Part(Setup setup, const Seal& seal);

  TableFile FileOf(std::string_view bytes, const std::string& name) const;
  absl::Status Run(const TableFile& table, std::string_view claim, bool judges);
  absl::StatusOr<v1::AuditTableResponse> Audit(const TableFile& table, std::string_view claim);
  absl::StatusOr<std::vector<size_t>> KeyPositions(const std::vector<std::string>& names) const;

  Setup setup_;
  Resources resources_;
  audit::Question question_;
  Seal seal_;
  States states_;
  Summary summary_;
};

}  // namespace tablecheck::spread
