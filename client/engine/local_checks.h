#pragma once

#include "client/engine/frames.h"

namespace tablecheck::engine {

// The arguments are the question, max_memory, max_seconds and threads, and for each table: "table"
// or "claimed", its name, its path, its format, and a descriptor if the path is only what to call
// it.
absl::StatusOr<Frames> CheckLocally(std::string_view kind, std::span<const std::string> arguments);
// The arguments are a question and its reply.
absl::StatusOr<Frames> ReportOn(std::string_view kind, std::span<const std::string> arguments);

}  // namespace tablecheck::engine
