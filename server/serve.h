#pragma once

#include "absl/status/status.h"
#include "server/calls/options.h"

namespace tablecheck::server {

// Serves until SIGTERM or SIGINT, then finishes the calls in flight. Call before starting any
// thread.
absl::Status Serve(const Options& options);

}  // namespace tablecheck::server
