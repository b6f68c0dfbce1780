#include "server/calls/call_log.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace tablecheck::server {
namespace {

constexpr size_t kMaxBacklogBytes = 4 << 20;

// Waking the writer for every line would cost more than a small call does.
constexpr std::chrono::milliseconds kFlushInterval(20);

void WriteAll(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

}  // namespace

struct CallLog::Backlog {
  void Drain() {
    std::unique_lock lock(mutex);
    while (!closing || !lines.empty()) {
      changed.wait(lock, [&] { return closing || !lines.empty(); });
      changed.wait_for(lock, kFlushInterval, [&] { return closing; });
      std::string batch;
      batch.swap(lines);
      lock.unlock();
      WriteAll(batch);
      lock.lock();
    }
    closed = true;
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::string lines;
  bool closing = false;
  bool closed = false;
};

CallLog::CallLog() : backlog_(std::make_shared<Backlog>()) {
  std::thread(&Backlog::Drain, backlog_).detach();
}

CallLog::~CallLog() {
  std::unique_lock lock(backlog_->mutex);
  backlog_->closing = true;
  backlog_->changed.notify_all();
  backlog_->changed.wait_for(lock, std::chrono::seconds(1), [&] { return backlog_->closed; });
}

bool CallLog::Write(std::string_view line) {
  const std::scoped_lock lock(backlog_->mutex);
  if (backlog_->lines.size() + line.size() > kMaxBacklogBytes) return false;
  if (backlog_->lines.empty()) backlog_->changed.notify_all();
  backlog_->lines += line;
  return true;
}

}  // namespace tablecheck::server
