// Watches rows go by for the signs that a filter may not say what was meant.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/notes.h"
#include "core/engine/program.h"
#include "core/sql/terms/compiler.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// One comparison may be made in several places of a plan.
class FilterWatch {
  struct Sighting;

 public:
  // One of those places.
  class Post {
   public:
    // From any thread, with all the rows that come to the filter.
    void Observe(Frame& rows);

   private:
    friend class FilterWatch;

    // The note applies if the step is true of any row.
    struct Doubt {
      Step step = 0;
      Note note;
      std::atomic<bool> is_noted = false;
    };
    struct TextTest {
      Sighting* sighting = nullptr;
      Step matches = 0;  // After the NOTs around it.
      Step values = 0;
      bool is_text = false;
    };

    Notes* notes_ = nullptr;
    std::deque<Doubt> doubts_;
    std::vector<TextTest> text_tests_;
  };

  // `notes` must outlive it.
  explicit FilterWatch(Notes& notes) : notes_(notes) {}

  // The post is for frames of the compiler's program, and lasts as long as the watch.
  Post& Watch(Term condition, Terms& terms, Compiler& compiler);
  // After the last row.
  void Finish();

 private:
  struct Sighting {
    void Sample(const Vector& cells);

    std::string comparison;  // As the note starts.
    Place place;
    bool is_text = false;
    std::atomic<bool> has_rows = false;
    std::atomic<bool> has_matched = false;
    std::mutex mutex;
    std::set<std::string, std::less<>> samples;  // The least values, which no timing can change.
  };

  Notes& notes_;
  std::deque<Post> posts_;
  std::map<const char*, Sighting> sightings_;
};

}  // namespace tablecheck
