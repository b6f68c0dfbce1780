#include "client/mcp/running_calls.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"

namespace tablecheck::mcp {
namespace {

constexpr int kMaxWorking = 8;
constexpr size_t kMaxUnanswered = 256;
// Quick calls are answered in the order in which they came, as a script may expect.
constexpr std::chrono::milliseconds kHeadStart(50);
constexpr std::chrono::milliseconds kBetweenProgress(250);

// A string can be escaped in several ways.
std::string CanonicalId(std::string_view id) {
  const nlohmann::json value = nlohmann::json::parse(id, nullptr, /*allow_exceptions=*/false);
  return value.is_string() ? value.dump() : std::string(id);
}

}  // namespace

void RunningCalls::SendNow(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  send_(message);
}

void RunningCalls::Start(std::string_view id, std::string progress_token, Task task) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    calls_.remove_if([](const Call& call) { return call.is_done; });
    return calls_.size() < kMaxUnanswered;
  });
  Call& call = calls_.emplace_back(CanonicalId(id), std::move(progress_token));
  call.thread = std::jthread([this, &call, task = std::move(task)] { Run(call, task); });
  if (calls_.size() == 1) changed_.wait_for(lock, kHeadStart, [&] { return call.is_done; });
}

void RunningCalls::Cancel(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  for (const std::string wanted = CanonicalId(id); Call& call : calls_) {
    if (call.id == wanted) call.is_cancelled = true;
  }
  changed_.notify_all();
}

void RunningCalls::CancelAll() {
  const std::scoped_lock lock(mutex_);
  for (Call& call : calls_) call.is_cancelled = true;
  changed_.notify_all();
}

// A host closes the input to stop us, but a script does so as soon as it has written its calls.
void RunningCalls::Close() {
  constexpr std::chrono::seconds kGrace(2);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kGrace, [&] { return std::ranges::all_of(calls_, &Call::is_done); });
  lock.unlock();
  CancelAll();
}

// MCP demands a number that always rises, and a query may read its files many times. So it is the
// time that has passed, with no total.
void RunningCalls::TellProgress(Call& call) {
  if (call.progress_token.empty() || Clock::now() < call.next_progress.load()) return;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (call.is_cancelled || now < call.next_progress.load()) return;
  call.next_progress = now + kBetweenProgress;
  const double fraction = call.fraction_read;
  send_(absl::StrCat(
      R"({"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":)",
      call.progress_token, R"(,"progress":)", (now - call.start) / std::chrono::milliseconds(1),
      R"(,"message":")",
      fraction >= 0 && fraction < 1
          ? absl::StrCat("reading, at ", static_cast<int>(100 * fraction), "%")
          : "checking",
      R"("}})"));
}

void RunningCalls::Run(Call& call, const Task& task) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return working_ < kMaxWorking || call.is_cancelled; });
  ++working_;
  lock.unlock();
  const auto interruption = [&] {
    TellProgress(call);
    return call.is_cancelled ? absl::CancelledError() : absl::OkStatus();
  };
  const auto on_progress = [&](std::optional<double> fraction) {
    call.fraction_read = fraction.value_or(-1);
  };
  const std::string response = call.is_cancelled ? "" : task({interruption, on_progress});
  lock.lock();
  if (!call.is_cancelled) send_(response);
  --working_;
  call.is_done = true;
  changed_.notify_all();
}

}  // namespace tablecheck::mcp
