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

absl::StatusOr<Workers*> Call::TakeSlot(size_t request_bytes) {
  const bool takes_sql = tool_ != nullptr && tool_->takes_sql;
  if ((takes_sql && !sql_slot_.GrowTo(1)) || !slot_.GrowTo(1)) return ServerBusy("calls in flight");
  if (request_bytes > kUnmeteredBytes && (shared_.supervisor.is_short_of_memory() ||
                                          (takes_sql && !sql_memory_.GrowTo(request_bytes)))) {
    return ServerBusy("memory");
  }
  if (takes_sql) return &shared_.sql_workers;
  return Workers::IsSmall(request_bytes) ? nullptr : &shared_.strict_workers;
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
  for (Quota::Share* share : {&slot_, &sql_slot_, &sql_memory_}) share->Release();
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
