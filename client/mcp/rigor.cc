#include "client/mcp/rigor.h"

#include "absl/strings/str_cat.h"
#include "core/check/ask/options.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::mcp {
namespace {

absl::StatusOr<Decimal> ToleranceOf(const std::string& text) {
  v1::QueryQuestion question;
  question.set_tolerance(text);
  TC_ASSIGN_OR_RETURN(const Options options, Options::Read(question));
  return options.closeness.tolerance.value();
}

absl::Status CheckCloseness(const Rigor& rigor, const google::protobuf::Message& message,
                            const RequestPath& path) {
  v1::QueryQuestion asked;
  CopyAlikeFields(message, asked);
  const auto refuse = [&](std::string_view field, std::string_view detail) {
    return Refusal(kInvalidValue, path.Member(field).ToPointer(),
                   absl::StrCat("the host ", detail));
  };
  if (rigor.is_strict && !asked.ignore().empty()) {
    return refuse("ignore", "lets no figure be left out");
  }
  if (!rigor.max_tolerance) return absl::OkStatus();
  // Fewer places than a claim shows are a tolerance by another name.
  if (asked.has_places()) {
    return refuse("places", "holds each number to the places that it is written with");
  }
  if (!asked.has_tolerance()) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(const Decimal own, ToleranceOf(asked.tolerance()));
  TC_ASSIGN_OR_RETURN(const Decimal most, ToleranceOf(*rigor.max_tolerance));
  return own <= most ? absl::OkStatus()
                     : refuse("tolerance", "allows at most " + *rigor.max_tolerance);
}

}  // namespace

absl::Status Rigor::CheckIsValid() const {
  return max_tolerance ? Within("--max-tolerance", ToleranceOf(*max_tolerance).status())
                       : absl::OkStatus();
}

absl::Status Rigor::Apply(google::protobuf::Message& question) const {
  TC_RETURN_IF_ERROR(CheckCloseness(*this, question, kQuestion));
  if (const auto* const report =
          google::protobuf::DynamicCastMessage<v1::ReportQuestion>(&question)) {
    const RequestPath checks = kQuestion.Member("checks");
    for (size_t i = 0; const v1::ReportCheck& check : report->checks()) {
      TC_RETURN_IF_ERROR(CheckCloseness(*this, check, checks.Element(i++)));
    }
  }
  v1::QueryQuestion strict;
  strict.set_strict(is_strict);
  CopyAlikeFields(strict, question);
  return absl::OkStatus();
}

std::string Rigor::InWords() const {
  return absl::StrCat(is_strict ? " Every call is strict, and may not use ignore." : "",
                      max_tolerance ? absl::StrCat(" A tolerance may be at most ", *max_tolerance,
                                                   ", and places is refused.")
                                    : "");
}

}  // namespace tablecheck::mcp
