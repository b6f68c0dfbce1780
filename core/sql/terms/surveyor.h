// Reads an untyped column to see what it holds, where nothing in the query says.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/sql/terms/reading_options.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// It remembers what it has read. Use from one thread.
class Surveyor {
 public:
  // `job` must outlive it.
  explicit Surveyor(Job& job) : job_(job) {}

  // Numbers or moments if all of the cells are, times if all are, and text if none is a number or
  // a moment. A mixture is refused. kUntyped if there is no cell.
  absl::StatusOr<Type> TypeOf(const Traits& cells);
  // The same, but it stops at a first cell that is a number.
  absl::StatusOr<Type> TypeForArithmetic(const Traits& cells);
  // Refuses two columns that have one number or moment in two spellings.
  absl::Status CheckSpellingsAgree(const Traits& one, const Traits& other);

 private:
  enum Class : uint8_t { kNumbers, kMoments, kTimes, kOthers, kClassCount };
  struct Survey {
    void Add(std::string_view text, uint32_t piece, const Spelling& spelling);
    void Merge(const Survey& other);

    // The first cell of each class, with its piece.
    std::array<std::optional<std::pair<uint32_t, std::string>>, kClassCount> firsts;
    Type moment_type = Type::kDate;
    bool has_odd_spellings = false;  // Such as 1.0, 01 or 1/2/2025.
  };

  absl::StatusOr<Survey> SurveyOf(std::span<const Origin> origins);

  Job& job_;
  std::map<std::pair<Source*, size_t>, Survey> surveys_;
  std::map<std::pair<Source*, size_t>, bool> starts_with_number_;
};

}  // namespace tablecheck
