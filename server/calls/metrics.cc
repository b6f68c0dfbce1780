#include "server/calls/metrics.h"

#include <prometheus/text_serializer.h>

#include <vector>

namespace tablecheck::server {

std::string_view OutcomeWord(const absl::StatusOr<Outcome>& result, bool has_verdict) {
  switch (result.status().code()) {
    case absl::StatusCode::kOk:
      if (!has_verdict) return "answered";
      return result->valid ? "held" : "wrong";
    case absl::StatusCode::kUnauthenticated:
      return "unauthenticated";
    case absl::StatusCode::kResourceExhausted:
    case absl::StatusCode::kUnavailable:
      return "overloaded";
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kDeadlineExceeded:
      return "cancelled";
    default:
      return "refused";
  }
}

Metrics::Metrics()
    : in_flight_(prometheus::BuildGauge()
                     .Name("tablecheck_calls_in_flight")
                     .Help("Calls that have begun and not ended.")
                     .Register(registry_)
                     .Add({})),
      dropped_log_lines_(prometheus::BuildCounter()
                             .Name("tablecheck_dropped_log_lines_total")
                             .Help("Log lines dropped because standard error was not being read.")
                             .Register(registry_)
                             .Add({})) {
  auto& calls = prometheus::BuildCounter()
                    .Name("tablecheck_calls_total")
                    .Help("Calls that have ended.")
                    .Register(registry_);
  auto& rows = prometheus::BuildCounter()
                   .Name("tablecheck_rows_total")
                   .Help("Rows read by calls that got a verdict.")
                   .Register(registry_);
  auto& seconds = prometheus::BuildHistogram()
                      .Name("tablecheck_call_duration_seconds")
                      .Help("Time from a call's start to its reply.")
                      .Register(registry_);
  const std::vector<double> buckets = {0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05,
                                       0.1,    0.5,    1,     10,    60};
  std::vector<std::string_view> tools = {kNoTool};
  for (const Tool& tool : AllTools()) tools.push_back(tool.id);
  for (const std::string_view tool : tools) {
    const prometheus::Labels::value_type label("tool", tool);
    Series& series = by_tool_[tool];
    series.rows = &rows.Add({label});
    series.seconds = &seconds.Add({label}, buckets);
    for (const char* outcome :
         {"held", "wrong", "answered", "refused", "unauthenticated", "overloaded", "cancelled"}) {
      series.calls_by_outcome[outcome] = &calls.Add({label, {"outcome", outcome}});
    }
  }
}

void Metrics::Count(std::string_view tool, std::string_view outcome, int64_t rows, double seconds) {
  const Series& series = by_tool_.at(tool);
  series.calls_by_outcome.at(outcome)->Increment();
  series.rows->Increment(static_cast<double>(rows));
  series.seconds->Observe(seconds);
}

std::string Metrics::ToText() const {
  return prometheus::TextSerializer().Serialize(registry_.Collect());
}

}  // namespace tablecheck::server
