// The messages for spread::Part and spread::DiffPart, one for each of their methods.
#pragma once

#include <memory>
#include <string_view>

#include "client/engine/frames.h"
#include "core/spread/diff_part.h"
#include "core/spread/part.h"

namespace tablecheck::engine {

class SpreadSteps {
 public:
  // Parcels come as a frame of their 32-bit buckets, and then a frame for each.
  absl::StatusOr<Frames> Answer(std::string_view verb, std::span<const std::string> arguments);

 private:
  absl::StatusOr<Frames> Start(std::span<const std::string> arguments);
  absl::StatusOr<Frames> StartDiff(std::span<const std::string> arguments);
  absl::StatusOr<Frames> AnswerForDiff(std::string_view verb,
                                       std::span<const std::string> arguments);

  // At most one of them is set.
  std::unique_ptr<spread::Part> part_;
  std::unique_ptr<spread::DiffPart> diff_;
};

}  // namespace tablecheck::engine
