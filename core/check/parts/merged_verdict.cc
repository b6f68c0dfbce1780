#include "core/check/parts/merged_verdict.h"

#include <iterator>

namespace tablecheck::query {

MergedVerdict::MergedVerdict(Verdict start, int max_discrepancies, Budget& budget)
    : start_(std::move(start)),
      room_(max_discrepancies - start_.reply.discrepancies_size()),
      charge_(budget) {}

absl::Status MergedVerdict::Offer(const Rank& rank, v1::QueryDiscrepancy discrepancy,
                                  const Finding& finding) {
  // Once here, and once more when the reply is written out.
  TC_RETURN_IF_ERROR(charge_.Add(2 * discrepancy.ByteSizeLong()));
  first_.try_emplace(rank, std::pair(std::move(discrepancy), finding));
  if (first_.size() <= room_) return absl::OkStatus();
  const auto last = first_.extract(std::prev(first_.end()));
  return charge_.Change(2 * last.mapped().first.ByteSizeLong(), 0);
}

absl::Status MergedVerdict::Add(const Comparer& part, const Differences& differences) {
  TC_ASSIGN_OR_RETURN(Verdict own, Verdict::Of(part, differences));
  own.MeasureFloatErrors(part);
  count_ += own.reply.discrepancy_count() - start_.reply.discrepancy_count();
  for (int i = start_.reply.discrepancies_size(); i < own.reply.discrepancies_size(); ++i) {
    const Finding& finding = own.findings[i];
    const bool is_missing = finding.claim == kNone;
    const size_t number = is_missing ? part.answer().row_numbers.Of(finding.row)
                                     : part.claim().row_numbers.Of(finding.claim);
    const Rank rank = {is_missing ? 1 : 0, static_cast<int64_t>(number),
                       static_cast<int64_t>(finding.column.value_or(0))};
    TC_RETURN_IF_ERROR(Offer(rank, std::move(*own.reply.mutable_discrepancies(i)), finding));
  }
  return absl::OkStatus();
}

void MergedVerdict::Write(StateWriter& writer) const {
  writer.PutNumber(count_);
  writer.PutNumber(std::ssize(first_));
  for (const auto& [rank, listed] : first_) {
    for (const int64_t number : rank) writer.PutNumber(number);
    writer.PutText(listed.first.SerializeAsString());
  }
}

absl::Status MergedVerdict::Take(StateReader& reader) {
  TC_ASSIGN_OR_RETURN(const int64_t count, reader.GetNumber(0));
  count_ += count;
  TC_ASSIGN_OR_RETURN(int64_t left, reader.GetNumber(0));
  for (; left > 0; --left) {
    Rank rank{};
    for (int64_t& number : rank) {
      TC_ASSIGN_OR_RETURN(number, reader.GetNumber(0));
    }
    TC_ASSIGN_OR_RETURN(const std::string_view bytes, reader.GetText());
    v1::QueryDiscrepancy discrepancy;
    if (!discrepancy.ParseFromString(bytes)) return StateReader::Corrupt();
    TC_RETURN_IF_ERROR(Offer(rank, std::move(discrepancy), {}));
  }
  return absl::OkStatus();
}

Verdict MergedVerdict::Finish() && {
  Verdict verdict = std::move(start_);
  verdict.reply.set_discrepancy_count(verdict.reply.discrepancy_count() + count_);
  verdict.findings.reserve(verdict.findings.size() + first_.size());
  for (auto& [rank, listed] : first_) {
    *verdict.reply.add_discrepancies() = std::move(listed.first);
    verdict.findings.push_back(listed.second);
  }
  return verdict;
}

}  // namespace tablecheck::query
