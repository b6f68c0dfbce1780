#include "server/calls/workers.h"

#include <sys/resource.h>
#include <unistd.h>

namespace tablecheck::server {

void LowerThreadPriority() {
  constexpr int kNicer = 5;
  const auto thread = static_cast<id_t>(gettid());
  setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + kNicer);
}

Workers::Workers(int count, bool gives_way) {
  for (int i = 0; i < count; ++i) {
    threads_.emplace_back([this, gives_way](const std::stop_token& stop) {
      if (gives_way) LowerThreadPriority();
      Serve(stop);
    });
  }
}

Workers::Ticket Workers::Post(Job job) {
  std::unique_lock lock(mutex_);
  const Ticket ticket = ++last_ticket_;
  jobs_.emplace(ticket, std::move(job));
  lock.unlock();
  posted_.notify_one();
  return ticket;
}

bool Workers::Withdraw(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  finished_.notify_all();
  return jobs_.erase(ticket) > 0;
}

void Workers::AwaitIdle() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return running_ == 0 && jobs_.empty(); });
}

void Workers::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
    Job job = std::move(jobs_.extract(jobs_.begin()).mapped());
    ++running_;
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --running_;
    finished_.notify_all();
  }
}

}  // namespace tablecheck::server
