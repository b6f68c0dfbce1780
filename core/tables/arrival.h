// The bytes of a file that come only once, from a pipe or a stream.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "core/tables/formats.h"

namespace tablecheck {

class Arrival {
 public:
  // The most that is held for a preview, and the most that one check holds of all its files.
  static constexpr size_t kMaxHeldBytes = 16 << 20;

  Arrival(v1::TableFormat format, ByteSource bytes) : format_(format), rest_(std::move(bytes)) {}

  // Holds about that many bytes, or all if they are fewer, and says how many.
  absl::StatusOr<size_t> Hold(size_t size);
  // Whether more is to come. It can then be previewed, and read once.
  bool is_flowing() const { return !is_whole_; }
  // Whether its reader goes from front to back.
  bool can_flow() const;
  // Moves all of it to `spool`, which must outlive it.
  absl::Status MoveTo(Spool& spool);

  OpenedReader Open(const ReadContext& context);
  // Not while it is flowing.
  ByteSource Bytes();

 private:
  absl::Status HoldMore();
  // It gives up what it holds as it goes.
  absl::StatusOr<size_t> Pour(std::span<char> buffer);
  ByteSource HeldBytes();

  v1::TableFormat format_;
  ByteSource rest_;
  absl::Status fault_;
  std::deque<std::string> held_;
  size_t held_size_ = 0;
  bool is_whole_ = false;
  bool has_ended_ = false;
  bool is_spent_ = false;
  const Spool* spool_ = nullptr;
  Extent extent_;
};

// The refusal for a check that would have to read such a file again, for that reason.
absl::Status CannotReadAgain(std::string_view reason);

}  // namespace tablecheck
