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

#include "core/check/audit/as_query.h"
#include "core/spread/states.h"
#include "core/spread/summary.h"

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

  bool has_distinct_values() const { return states_.value().has_distinct_values(); }
  // Then a claim that is wrong may hold with `has_all_letters`.
  bool depends_on_letters() const { return depends_on_letters_; }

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
  class Step;

  Part(Setup setup, const Seal& seal);

  absl::Status Prepare();
  TableFile FileOf(std::string_view bytes, const std::string& name) const;

  Setup setup_;
  Resources resources_;
  audit::Question question_;
  query::Question query_;
  Seal seal_;
  std::optional<States> states_;
  Summary summary_;
  bool depends_on_letters_ = false;
};

}  // namespace tablecheck::spread
