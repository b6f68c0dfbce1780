#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tools/tools.h"

namespace tablecheck::server {

// The `tool` of a call that names none: discovery, or an unknown URL.
inline constexpr std::string_view kNoTool = "none";

// One word for how a call ended, shared by the log and the metrics.
std::string_view OutcomeWord(const absl::StatusOr<Outcome>& result, bool has_verdict);

// Every series exists from the start, so no caller can add one. Use from any thread.
class Metrics {
 public:
  Metrics();

  void Count(std::string_view tool, std::string_view outcome, int64_t rows, double seconds);
  std::string ToText() const;

  prometheus::Gauge& in_flight() { return in_flight_; }
  prometheus::Counter& dropped_log_lines() { return dropped_log_lines_; }

 private:
  struct Series {
    std::map<std::string_view, prometheus::Counter*> calls_by_outcome;
    prometheus::Counter* rows = nullptr;
    prometheus::Histogram* seconds = nullptr;
  };

  prometheus::Registry registry_;
  prometheus::Gauge& in_flight_;
  prometheus::Counter& dropped_log_lines_;
  std::map<std::string_view, Series> by_tool_;
};

}  // namespace tablecheck::server
