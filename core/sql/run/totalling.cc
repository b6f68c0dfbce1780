#include "core/sql/run/totalling.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

std::string NameAmong(Term value, std::vector<Term>& inputs) {
  if (value == nullptr) return "";
  if (std::ranges::count(inputs, value) == 0) inputs.push_back(value);
  return absl::StrCat(value->id);
}

}  // namespace

void Totalling::AddKeys(std::span<const Definition> keys) {
  for (const Definition& key : keys) plan.AddKey(NameAmong(key.value, inputs));
}

std::vector<Measure> Totalling::AddMeasures(std::span<const Definition> calls) {
  std::vector<Measure> measures;
  for (const Definition& call : calls) {
    measures.push_back(plan.AddMeasure(call.function, NameAmong(call.value, inputs)));
  }
  return measures;
}

std::vector<Input> Totalling::InputsOf(const Batch& batch) const {
  std::vector<Input> parts;
  parts.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) {
    parts.push_back({column, plan.ReadsNumbers(parts.size()) ? column.Flat() : Vector()});
  }
  return parts;
}

absl::Status Totalling::Add(const Batch& batch, uint32_t piece, std::optional<Aggregation>& share,
                            Budget& budget) const {
  if (!share) {
    TC_ASSIGN_OR_RETURN(share, Aggregation::Create(plan, budget));
  }
  return share.value().Add(InputsOf(batch), batch.row_count, piece);
}

absl::StatusOr<Aggregation> Totalling::Merged(Shares shares, Budget& budget) const {
  std::erase(shares, std::nullopt);
  if (shares.empty()) return Aggregation::Create(plan, budget);
  std::ranges::sort(shares, std::greater(),
                    [](const auto& share) { return share->groups().size(); });
  for (; shares.size() > 1; shares.pop_back()) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(shares[0].value().Merge(shares.back().value()));
  }
  return std::move(shares[0]).value();
}

}  // namespace tablecheck
