// One check. Every way in builds a question and its inputs, and gets its verdict here.
#pragma once

#include "absl/status/statusor.h"
#include "core/check/ask/question.h"
#include "core/check/compare/verdict.h"
#include "core/tables/inputs.h"

namespace tablecheck::query {

inline constexpr std::string_view kAllLettersNote =
    "The claim holds where letters outside ASCII have a case, as they do in most databases "
    "but not in locale C.";

absl::StatusOr<Verdict> Check(const Question& question, Inputs& inputs, const Resources& resources);

}  // namespace tablecheck::query
