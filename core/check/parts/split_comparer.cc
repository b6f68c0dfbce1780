#include "core/check/parts/split_comparer.h"

#include <algorithm>
#include <numeric>

#include "core/check/parts/merged_listing.h"
#include "core/check/parts/merged_verdict.h"
#include "core/check/parts/refusals.h"
#include "core/check/parts/telling_columns.h"
#include "core/check/summary/key_search.h"

namespace tablecheck::query {
namespace {

std::vector<size_t> EveryColumn(size_t count) {
  std::vector<size_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

// They take a small share of the memory, and are whole batches if that allows.
absl::StatusOr<LoadedRows> FirstRowsOf(const StoredRows& side, const Job& job) {
  const size_t row_bytes = side.bytes() / (side.row_count() + 1) + 1;
  size_t count =
      std::clamp<size_t>(job.resources().max_memory_bytes / 24 / row_bytes, 2, 16 * kBatchRows);
  if (count > kBatchRows) count -= count % kBatchRows;
  TC_ASSIGN_OR_RETURN(LoadedRows first, side.LoadFirst(count));
  first.table = first.table.Slice(0, std::min(count, first.table.row_count));
  return first;
}

absl::Status StoreSome(const Table& table, Selection rows, StoredRows& stored) {
  for (size_t start = 0; start < rows.size(); start += kBatchRows) {
    TC_RETURN_IF_ERROR(stored.Add(
        0, 0, table.Gather(rows.subspan(start, std::min(kBatchRows, rows.size() - start)))));
  }
  return absl::OkStatus();
}

}  // namespace

SplitComparer::SplitComparer(const Question& question, const Claim& claim, const Answer& answer,
                             Job& job, size_t fineness)
    : whole_{question, claim, answer, job, std::vector<WholeColumn>(claim.columns.size()),
             fineness},
      all_(whole_, answer.stored, claim.stored) {}

absl::Status SplitComparer::SplitRows() {
  {
    // The claim's cells are not read until all of the result's have been, as they depend on those.
    TC_ASSIGN_OR_RETURN(LoadedRows rows, all_.rows().LoadFirst(2));
    TC_ASSIGN_OR_RETURN(const auto first,
                        Part::Of(whole_, std::move(rows), {all_.claims().NoRows()}));
    keys_ = first->comparer().keys();
    lacks_key_ = first->comparer().lacks_key();
    TC_ASSIGN_OR_RETURN(telling_, TellingColumns(first->comparer()));
    may_have_twins_ = std::ranges::any_of(first->comparer().columns(), [](const ColumnPair& each) {
      return !each.is_key() && each.equated().signs.may_have_twins;
    });
  }
  TC_ASSIGN_OR_RETURN(const std::vector<ColumnSigns> signs, all_.By(telling_));
  for (size_t i = 0; i < signs.size(); ++i) {
    const std::string& name = whole_.claim.columns[i].name;
    if (signs[i].may_be_inexact_key) return CannotSplitColumn(name, "has keys that are only close");
    if (signs[i].has_null_key && signs[i].has_empty_key) {
      return CannotSplitColumn(name, "has both null and empty text as keys");
    }
    whole_.columns[i] = {false, signs[i].computed_scale, signs[i].claimed_scale};
  }
  const size_t key = telling_[0];
  if (keys_.empty() || !signs[key].may_have_twins) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(const bool has_none, all_.ForEach([&](Part& part) {
    return !part.comparer().columns()[key].equated().has_twins;
  }));
  whole_.columns[key].has_twins = !has_none;
  return absl::OkStatus();
}

absl::Status SplitComparer::LoadFirstRows() {
  TC_ASSIGN_OR_RETURN(LoadedRows rows, FirstRowsOf(all_.rows(), whole_.job));
  TC_ASSIGN_OR_RETURN(LoadedRows claims, FirstRowsOf(all_.claims(), whole_.job));
  TC_ASSIGN_OR_RETURN(first_rows_, Part::Of(whole_, std::move(rows), std::move(claims)));
  return absl::OkStatus();
}

absl::Status SplitComparer::FindUnequalRows() {
  const auto like = [&](const StoredRows& side) {
    return std::make_shared<StoredRows>(side.types(), StoredRows::Numbers::kGiven, whole_.job);
  };
  const std::shared_ptr<StoredRows> rows = like(all_.rows());
  const std::shared_ptr<StoredRows> claims = like(all_.claims());
  const auto set_aside = [&](Part& part) -> absl::StatusOr<bool> {
    part.comparer().set_keys({});
    TC_ASSIGN_OR_RETURN(const Differences differences, part.comparer().Compare());
    const UnequalRows unequal = UnequalRows::Of(differences);
    TC_RETURN_IF_ERROR(StoreSome(part.rows(), unequal.rows, *rows));
    TC_RETURN_IF_ERROR(StoreSome(part.claims(), unequal.claims, *claims));
    return true;
  };
  TC_RETURN_IF_ERROR(all_.ForEach(set_aside).status());
  rows->Finish();
  claims->Finish();
  unequal_ = std::make_unique<Split>(whole_, rows, claims);
  return absl::OkStatus();
}

absl::StatusOr<bool> SplitComparer::HoldsAsGiven(const Split& split,
                                                 const Closeness& closeness) const {
  return split.ForEach([&](Part& part) { return part.comparer().With(closeness).HoldsAsGiven(); });
}

// It is the same side that is the rounded one in all parts.
absl::StatusOr<bool> SplitComparer::HoldsInReverse(const Split& split,
                                                   const Closeness& closeness) const {
  if (whole_.claim.row_count != whole_.answer.result.count) return false;
  return split.ForEach(
      [&](Part& part) { return part.comparer().With(closeness).HoldsInReverse(); });
}

absl::StatusOr<bool> SplitComparer::Compare() {
  TC_RETURN_IF_ERROR(SplitRows());
  const absl::Status status = CompareParts();
  if (IsForLackOfMemory(status)) {
    return Within(keys_.empty() ? "with no key named, all rows that may be the same are one part"
                                : "all rows of one key are one part",
                  status);
  }
  TC_RETURN_IF_ERROR(status);
  TC_RETURN_IF_ERROR(LoadFirstRows());
  return holds_;
}

absl::Status SplitComparer::CompareParts() {
  const Closeness& closeness = whole_.question.closeness;
  if (keys_.empty()) {
    TC_RETURN_IF_ERROR(FindUnequalRows());
    holds_ = unequal_->rows().row_count() + unequal_->claims().row_count() == 0;
  } else {
    TC_ASSIGN_OR_RETURN(holds_, HoldsAsGiven(all_, closeness));
  }
  if (!holds_) {
    TC_ASSIGN_OR_RETURN(holds_, HoldsInReverse(all_, closeness));
  }
  return absl::OkStatus();
}

absl::Status SplitComparer::CheckIsSurelyRight() const {
  if (!may_have_twins_) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(const bool is_spelt_alike,
                      all_.ForEach([](Part& part) { return part.comparer().HoldsAsGiven(); },
                                   /*tells_twins=*/true));
  if (is_spelt_alike) return absl::OkStatus();
  return CannotSplit("both sides may spell one number in two ways, and they are not spelt alike");
}

absl::StatusOr<bool> SplitComparer::PairRows() {
  const KeylessDiff diff{
      .first_rows = first_rows_->comparer(),
      .row_count = all_.rows().row_count(),
      .claim_count = all_.claims().row_count(),
      .unequal_row_count = unequal_->rows().row_count(),
      .unequal_claim_count = unequal_->claims().row_count(),
      .for_each_part = [&](const std::vector<size_t>& key,
                           KeylessDiff::VisitAll visit) -> absl::Status {
        TC_RETURN_IF_ERROR(all_.By(key).status());
        const auto each = [&](Part& part) -> absl::StatusOr<bool> {
          TC_RETURN_IF_ERROR(visit(part.comparer()));
          return true;
        };
        return all_.ForEach(each).status();
      },
      .for_each_unequal = [&](const std::vector<size_t>& key,
                              KeylessDiff::VisitUnequal visit) -> absl::Status {
        TC_RETURN_IF_ERROR(unequal_->By(key).status());
        const auto each = [&](Part& part) -> absl::StatusOr<bool> {
          TC_RETURN_IF_ERROR(visit(part.comparer(), UnequalRows::AllOf(part.comparer())));
          return true;
        };
        return unequal_->ForEach(each).status();
      }};
  TC_ASSIGN_OR_RETURN(const Pairing pairing, FindKey(diff));
  keys_ = pairing.columns;
  return pairing.is_key;
}

absl::StatusOr<Differences> SplitComparer::DifferencesIn(const Comparer& part) const {
  if (unequal_ == nullptr) return part.Compare();
  UnequalRows unequal = UnequalRows::AllOf(part);
  if (!keys_.empty()) return PairBy(part, unequal, keys_);
  // With no key, one row on each side is known to be meant for the other.
  if (unequal_->rows().row_count() == 1 && unequal_->claims().row_count() == 1) {
    return part.Compare();
  }
  return Differences{.unexpected = std::move(unequal.claims), .missing = std::move(unequal.rows)};
}

absl::StatusOr<Verdict> SplitComparer::Report(const std::optional<Sides>& sides, bool tallies) {
  Comparer& first = first_rows_->comparer();
  first.set_keys(keys_);
  Split& split = unequal_ != nullptr ? *unequal_ : all_;
  TC_ASSIGN_OR_RETURN(Verdict start, Verdict::Of(first, {}));
  MergedVerdict merged(std::move(start), whole_.question.max_discrepancies, whole_.job.budget());
  std::optional<MergedListing> listing;
  if (sides) listing.emplace(*sides, split.part_count(), whole_.job);
  if (tallies) {
    tally_.emplace(first).AddEqualRows(whole_.claim.row_count -
                                       (holds_ ? 0 : split.claims().row_count()));
  }
  const auto add = [&](Part& part) -> absl::StatusOr<bool> {
    Comparer& comparer = part.comparer();
    comparer.set_keys(keys_);
    TC_ASSIGN_OR_RETURN(const Differences differences, DifferencesIn(comparer));
    TC_RETURN_IF_ERROR(merged.Add(comparer, differences));
    if (listing) TC_RETURN_IF_ERROR(listing->Add(comparer, differences));
    if (tally_) TC_RETURN_IF_ERROR(tally_->Add(comparer, differences));
    return true;
  };
  if (!holds_) {
    if (unequal_ != nullptr) {
      const bool is_alone = split.rows().row_count() == 1 && split.claims().row_count() == 1;
      const std::vector<size_t> any = EveryColumn(is_alone ? 0 : whole_.columns.size());
      TC_RETURN_IF_ERROR(split.By(keys_.empty() ? any : keys_).status());
    }
    TC_RETURN_IF_ERROR(split.ForEach(add).status());
  }
  Verdict verdict = std::move(merged).Finish();
  verdict.Conclude(static_cast<int64_t>(whole_.answer.result.count),
                   static_cast<int64_t>(whole_.claim.row_count));
  if (listing) {
    TC_ASSIGN_OR_RETURN(verdict.listing, listing->Finish(first));
  }
  return verdict;
}

absl::StatusOr<Tally> SplitComparer::FinishTally() {
  Tally tally = std::move(tally_).value();
  if (holds_) return tally;
  // A search for a key that failed may have left parts of any size.
  if (keys_.empty()) TC_RETURN_IF_ERROR(all_.By(telling_).status());
  const auto test = [&](Part& part) -> absl::StatusOr<bool> {
    TC_RETURN_IF_ERROR(tally.TestMarkers(part.comparer()));
    return true;
  };
  TC_RETURN_IF_ERROR(all_.ForEach(test).status());
  return tally;
}

void SplitComparer::OfferTolerance(Verdict& verdict) const {
  const Split& split = unequal_ != nullptr ? *unequal_ : all_;
  verdict.OfferTolerance(whole_.question, [&](const Closeness& wider) {
    return HoldsAsGiven(split, wider).value_or(false) ||
           HoldsInReverse(split, wider).value_or(false);
  });
}

}  // namespace tablecheck::query
