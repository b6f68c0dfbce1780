// SQL's text functions. Places and lengths are in characters, and come from ToWhole.
#pragma once

#include "absl/status/statusor.h"
#include "core/engine/program.h"

namespace tablecheck {

// Which letters have another case. In PostgreSQL's locale C, only ASCII's do.
enum class Letters : uint8_t { kAscii, kAll };

absl::StatusOr<Vector> Lower(Arguments texts, Letters letters);
absl::StatusOr<Vector> Upper(Arguments texts, Letters letters);
absl::StatusOr<Vector> Capitalize(Arguments texts, Letters letters);

// Each takes what PostgreSQL's function takes.
absl::StatusOr<Vector> Concatenated(Arguments texts);
absl::StatusOr<Vector> Length(Arguments texts);
absl::StatusOr<Vector> OctetLength(Arguments texts);
absl::StatusOr<Vector> FirstCodePoint(Arguments texts);
absl::StatusOr<Vector> Position(Arguments text_and_part);
absl::StatusOr<Vector> StartsWith(Arguments text_and_part);
absl::StatusOr<Vector> Substring(Arguments arguments);
absl::StatusOr<Vector> Left(Arguments arguments);
absl::StatusOr<Vector> Right(Arguments arguments);
absl::StatusOr<Vector> TrimLeft(Arguments arguments);
absl::StatusOr<Vector> TrimRight(Arguments arguments);
absl::StatusOr<Vector> Trim(Arguments arguments);
absl::StatusOr<Vector> PadLeft(Arguments arguments);
absl::StatusOr<Vector> PadRight(Arguments arguments);
absl::StatusOr<Vector> Replace(Arguments arguments);
absl::StatusOr<Vector> Translate(Arguments arguments);
absl::StatusOr<Vector> SplitPart(Arguments arguments);
absl::StatusOr<Vector> Repeat(Arguments arguments);
absl::StatusOr<Vector> Reverse(Arguments arguments);

}  // namespace tablecheck
