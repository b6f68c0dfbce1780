#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace tablecheck::server {

// A limited amount of something, shared between threads. Nobody ever waits for it.
class Quota {
 public:
  explicit Quota(size_t limit) : limit_(limit) {}

  // What one holder has taken. It is given back on destruction.
  class Share {
   public:
    explicit Share(Quota& quota) : quota_(quota) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { Release(); }

    void Release() { quota_.used_ -= std::exchange(amount_, 0); }

    // Raises the share to `amount`, unless that would pass the limit.
    bool GrowTo(size_t amount) {
      if (amount <= amount_) return true;
      size_t used = quota_.used_;
      do {
        if (used + amount - amount_ > quota_.limit_) return false;
      } while (!quota_.used_.compare_exchange_weak(used, used + amount - amount_));
      amount_ = amount;
      return true;
    }

   private:
    Quota& quota_;
    size_t amount_ = 0;
  };

 private:
  size_t limit_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace tablecheck::server
