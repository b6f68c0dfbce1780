// A request's bytes as they arrived, which may be compressed.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/tools/tools.h"

namespace tablecheck::server {

// Whether a body with this Content-Encoding is gzipped. One that `tool` does not take is refused.
absl::StatusOr<bool> IsGzipped(const Tool& tool, std::string_view encoding);
// For Accept-Encoding.
std::string_view BestEncodingFor(const Tool& tool);

struct Body {
  using Interruption = absl::FunctionRef<absl::Status()>;

  // A gRPC message. The signatures of gzip and deflate start no request, so they tell its encoding.
  static Body OfMessage(std::string_view bytes);

  // What it says of its plain size. Anyone can forge that, so it is good only for choosing a queue.
  size_t ClaimedSize() const;
  // Its plain size, or some number above `max_bytes`. Finding it takes no memory.
  absl::StatusOr<size_t> Measure(size_t max_bytes, Interruption interruption) const;
  // Its plain bytes, which `storage` holds if need be. `size` is from Measure.
  absl::StatusOr<std::string_view> Plain(size_t size, std::string& storage,
                                         Interruption interruption) const;

  std::string_view bytes;
  bool is_compressed = false;
  bool is_message = false;  // Or else JSON.
};

}  // namespace tablecheck::server
