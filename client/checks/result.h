// Running one check of a file, and what came of it.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/checks/check_file.h"
#include "core/base/work.h"
#include "core/tables/kept_columns.h"

namespace tablecheck::cli {

struct CheckResult {
  enum class Outcome : uint8_t { kHeld, kFailed, kRefused };

  static CheckResult Run(const CheckFile& file, const CheckFile::Check& check,
                         const Resources& resources, KeptColumns& kept);
  // It fails if a figure is wrong, and is refused if one is not accounted for.
  static CheckResult RunReport(const CheckFile& file, const Resources& resources);
  static CheckResult Refused(std::string name, int line, const absl::Status& status);

  Outcome outcome() const;

  std::string name;
  int line = 0;
  absl::StatusOr<v1::CheckQueryResponse> reply;
  // For a person, and perhaps in colour. It is empty if the check held with no warning.
  std::string report;
  double seconds = 0;
  std::optional<v1::CheckReportResponse> account;  // Of a report. `reply` then only sums it up.
};

// One line, with the cause.
std::string RefusalInWords(const absl::Status& status);

}  // namespace tablecheck::cli
