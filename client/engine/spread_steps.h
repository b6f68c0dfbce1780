// The messages for spread::Part, one for each of its methods.
#pragma once

#include <memory>
#include <string_view>

#include "client/engine/frames.h"
#include "core/spread/part.h"

namespace tablecheck::engine {

class SpreadSteps {
 public:
  // Parcels come as a frame of their 32-bit buckets, and then a frame for each.
  absl::StatusOr<Frames> Answer(std::string_view verb, std::span<const std::string> arguments);

 private:
  absl::StatusOr<Frames> Start(std::span<const std::string> arguments);

  std::unique_ptr<spread::Part> part_;
};

}  // namespace tablecheck::engine
