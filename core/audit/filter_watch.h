// Watches the rows go by for the signs that a filter may not say what was meant.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "core/base/notes.h"
#include "core/engine/program.h"
#include "core/sql/filter_binder.h"

namespace tablecheck::audit {

class FilterWatch {
 public:
  explicit FilterWatch(Notes& notes) : notes_(notes) {}

  // Before each file. `filter` must last until the next call.
  void Start(const BoundFilter& filter);
  // From any thread.
  absl::Status Observe(Frame& rows);
  // After the last file.
  void Finish();

 private:
  struct Sighting {
    bool is_text = false;
    std::atomic<bool> has_matched = false;
    std::set<std::string, std::less<>> samples;  // The least values, which no timing can change.
  };

  void Sample(const Vector& cells, Sighting& sighting);

  Notes& notes_;
  const BoundFilter* filter_ = nullptr;
  std::deque<std::atomic<bool>> is_noted_;  // For each of the filter's doubts.
  std::map<const Expression*, Sighting> sightings_;
  std::mutex mutex_;  // For the samples.
};

}  // namespace tablecheck::audit
