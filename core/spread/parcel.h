// What travels between machines. It is for one run of one version, and never for keeping.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/engine/state_bytes.h"

namespace tablecheck::spread {

// All parcels for one bucket must reach the same machine.
struct Parcel {
  enum class Kind : uint8_t { kSummary, kTotals, kDistinctValues };

  uint32_t bucket = 0;
  std::string bytes;
};

// Starts each parcel with the format's version and the question's fingerprint.
class Seal {
 public:
  static constexpr int64_t kFormatVersion = 1;

  // `job` is everything that decides what a state means.
  explicit Seal(std::string_view job) : fingerprint_(StateChecksum(job)) {}

  StateWriter Start(Parcel::Kind kind) const {
    StateWriter writer;
    writer.PutNumber(kFormatVersion);
    writer.PutNumber(fingerprint_);
    writer.PutNumber(static_cast<int64_t>(kind));
    return writer;
  }

  // It leaves `reader` at the contents.
  absl::StatusOr<Parcel::Kind> Open(StateReader& reader) const {
    TC_ASSIGN_OR_RETURN(const int64_t version, reader.GetNumber());
    if (version != kFormatVersion) {
      return Refusal(kBrokenStream, "",
                     "a state is in another format; install one wheel everywhere");
    }
    TC_ASSIGN_OR_RETURN(const int64_t fingerprint, reader.GetNumber());
    if (fingerprint != fingerprint_) {
      return Refusal(kBrokenStream, "",
                     "a state is for another question, or from another version of tablecheck");
    }
    TC_ASSIGN_OR_RETURN(const int64_t kind,
                        reader.GetNumber(0, static_cast<int64_t>(Parcel::Kind::kDistinctValues)));
    return static_cast<Parcel::Kind>(kind);
  }

 private:
  int64_t fingerprint_;
};

}  // namespace tablecheck::spread
