#include "server/calls/call.h"

#include <algorithm>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/base/error.h"

namespace tablecheck::server {
namespace {

// Such an id needs no escaping in a header or in JSON.
bool IsTame(std::string_view id) {
  return !id.empty() && id.size() <= 128 && std::ranges::all_of(id, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == ':';
  });
}

std::string NewRequestId() {
  thread_local absl::InsecureBitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

// Formatting a date takes longer than a small check, so it is done once a second.
std::string Timestamp() {
  thread_local int64_t second = 0;
  thread_local std::string text;
  const int64_t millis = absl::ToUnixMillis(absl::Now());
  if (second != millis / 1000) {
    second = millis / 1000;
    text =
        absl::FormatTime("%Y-%m-%dT%H:%M:%S.", absl::FromUnixSeconds(second), absl::UTCTimeZone());
  }
  return absl::StrCat(text, absl::Dec(millis % 1000, absl::kZeroPad3), "Z");
}

}  // namespace

Call::Call(Shared& shared, std::string_view transport, const Tool* tool,
           std::string_view request_id)
    : shared_(shared),
      transport_(transport),
      tool_(tool),
      request_id_(IsTame(request_id) ? std::string(request_id) : NewRequestId()) {
  shared_.metrics.in_flight().Increment();
}

Call::~Call() {
  if (!ended_) End(absl::CancelledError());
  shared_.metrics.in_flight().Decrement();
}

absl::Status Call::Admit(std::string_view authorization) const {
  if (!shared_.credentials.Accepts(authorization)) {
    return Refusal(kInvalidToken, "", "send a valid token as `Authorization: Bearer TOKEN`");
  }
  if (shared_.phase == Phase::kClosing) {
    return Refusal(kNoServer, "", "the server is shutting down");
  }
  return absl::OkStatus();
}

size_t Call::MaxBytes(bool is_message) const {
  if (!may_be_large()) return is_message ? kMaxMessageBytes : kMaxInputBytes;
  constexpr size_t kAroundJsonBytes = 64;  // The rest of a message whose `json` is set.
  const size_t max_bytes = shared_.options.max_request_bytes();
  if (!is_message) return max_bytes;
  return max_bytes == kMaxLargeInputBytes ? kMaxLargeMessageBytes : max_bytes + kAroundJsonBytes;
}

absl::Status Call::CheckSize(size_t bytes, bool is_message) const {
  if (bytes <= MaxBytes(is_message)) return absl::OkStatus();
  return may_be_large() ? TooLargeFor(shared_.options) : InputTooLarge();
}

absl::Status Call::Hold(size_t bytes) {
  if (bytes <= kUnmeteredBytes) return absl::OkStatus();
  const bool has_room =
      !shared_.supervisor.is_short_of_memory() &&
      (!may_be_large() ||
       ((bytes <= kMaxInputBytes || large_memory_.GrowTo(bytes)) && sql_memory_.GrowTo(bytes)));
  return has_room ? absl::OkStatus() : ServerBusy("memory");
}

absl::StatusOr<Workers*> Call::TakeSlot(const Body& body) {
  const bool takes_sql = tool_ != nullptr && tool_->takes_sql;
  if ((takes_sql && !sql_slot_.GrowTo(1)) || !slot_.GrowTo(1)) return ServerBusy("calls in flight");
  if (takes_sql) {
    return body.ClaimedSize() > kMaxInputBytes ? &shared_.large_workers : &shared_.sql_workers;
  }
  const bool is_small = !body.is_compressed && Workers::IsSmall(body.bytes.size());
  return is_small ? nullptr : &shared_.strict_workers;
}

absl::StatusOr<Outcome> Call::Check(const Body& body, Checker check) {
  const auto interruption = [this] { return entry_.Interruption(); };
  TC_ASSIGN_OR_RETURN(const size_t size, body.Measure(MaxBytes(body.is_message), interruption));
  TC_RETURN_IF_ERROR(CheckSize(size, body.is_message));
  // A message that is larger than its JSON may be is so by bytes that are read in place.
  const size_t counted = may_be_large() ? std::min(size, shared_.options.max_request_bytes()) : 0;
  Resources limits = Resources::Inline(counted);
  Quota::Share memory(shared_.large_checks);
  if (counted > kMaxInputBytes) {
    const size_t held = counted * kHeldBytesPerByte;
    limits.max_memory_bytes =
        std::min(limits.max_memory_bytes, shared_.options.check_memory_bytes() - held);
    TC_RETURN_IF_ERROR(shared_.large_turns.Await(
        [&] { return memory.GrowTo(held + limits.max_memory_bytes); }, interruption));
  }
  TC_ASSIGN_OR_RETURN(const Resources resources, StartWork(limits));
  std::string storage;
  TC_ASSIGN_OR_RETURN(const std::string_view plain, body.Plain(size, storage, interruption));
  return check(plain, resources);
}

absl::StatusOr<Resources> Call::StartWork(Resources resources) {
  TC_RETURN_IF_ERROR(entry_.Interruption());
  entry_.StartWork();
  resources.interruption = [this] { return entry_.Interruption(); };
  return resources;
}

// A refusal's message and path can quote the caller's data, so only its cause is logged.
void Call::End(const absl::StatusOr<Outcome>& result) {
  ended_ = true;
  for (Quota::Share* share : {&slot_, &sql_slot_, &sql_memory_, &large_memory_}) share->Release();
  const auto elapsed = std::chrono::steady_clock::now() - start_;
  const std::string_view tool = tool_ != nullptr ? std::string_view(tool_->id) : kNoTool;
  const bool is_cut_off = CauseOf(result.status()) == kNoServer.word && !entry_.Interruption().ok();
  const std::string_view outcome = is_cut_off ? "cancelled" : OutcomeWord(result, tool_ != nullptr);
  const int64_t rows = result.ok() ? result->rows : 0;
  shared_.metrics.Count(tool, outcome, rows, std::chrono::duration<double>(elapsed).count());
  const std::string line =
      absl::StrCat(R"({"time":")", Timestamp(), R"(","request_id":")", request_id_,
                   R"(","transport":")", transport_, R"(","tool":")", tool, R"(","outcome":")",
                   outcome, R"(","cause":")", CauseOf(result.status()), R"(","rows":)", rows,
                   R"(,"duration_us":)", elapsed / std::chrono::microseconds(1), "}\n");
  if (!shared_.log.Write(line)) shared_.metrics.dropped_log_lines().Increment();
}

}  // namespace tablecheck::server
