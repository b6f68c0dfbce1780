#include "core/check/compare/matching.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "core/check/compare/near_rows.h"
#include "core/engine/key_index.h"

namespace tablecheck::query {
namespace {

// Rows are called by their positions in the two selections, or by their slots: the order in which
// those that a claim may hold for lie together.
class Matcher {
 public:
  Matcher(std::span<const ColumnPair> columns, Selection claims, Selection rows,
          const Result& result, Job& job)
      : columns_(columns), claims_(claims), rows_(rows), result_(result), job_(job) {}

  absl::Status Run(Ranks ranks, Matching& matching) {
    Charge charge(job_.budget());
    constexpr size_t kBytesPerRow = 48;
    TC_RETURN_IF_ERROR(charge.Add((claims_.size() + rows_.size()) * kBytesPerRow));
    TC_RETURN_IF_ERROR(Classify(ranks));
    if (ranks == Ranks::kByCount) SetQuotas();
    TC_RETURN_IF_ERROR(
        near_.emplace(likenesses_, std::span(buckets_).subspan(claims_.size())).Arrange(job_));
    slot_of_.assign(claims_.size(), kNone);
    claim_in_.assign(rows_.size(), kNone);
    Remaining free(rows_.size());
    TC_RETURN_IF_ERROR(MatchGreedily(free));
    TC_RETURN_IF_ERROR(Augment(free));
    for (size_t claim = 0; claim < claims_.size(); ++claim) {
      if (slot_of_[claim] != kNone) matching.Pair(claims_[claim], rows_[RowIn(slot_of_[claim])]);
    }
    return absl::OkStatus();
  }

 private:
  struct Quota {
    uint32_t rank = 0;
    size_t left = 0;
  };

  absl::Status Classify(Ranks ranks) {
    buckets_.assign(claims_.size() + rows_.size(), 0);
    for (size_t i = 0; ranks == Ranks::kByPlace && i < buckets_.size(); ++i) {
      buckets_[i] =
          result_
              .ranks[i < claims_.size() ? result_.first + claims_[i] : rows_[i - claims_.size()]];
    }
    for (const ColumnPair& column : columns_) {
      TC_ASSIGN_OR_RETURN(Likeness likeness, column.LikenessOf(claims_, rows_, job_));
      KeyIndex pairs(job_.budget());
      for (size_t i = 0; i < buckets_.size(); ++i) {
        Work::PollSometimes();
        TC_ASSIGN_OR_RETURN(buckets_[i], pairs.Intern(Key::Pair(buckets_[i], likeness.classes[i])));
      }
      likeness.classes = Array<uint32_t>(job_.budget());
      likenesses_.push_back(std::move(likeness));
    }
    return absl::OkStatus();
  }

  void SetQuotas() {
    const std::span<const uint32_t> own =
        std::span(result_.ranks).subspan(result_.first, result_.count);
    for (const uint32_t rank : std::set{own.front(), own.back()}) {
      quotas_.push_back({rank, static_cast<size_t>(std::ranges::count(own, rank))});
    }
  }

  Quota* QuotaOf(uint32_t slot) {
    for (Quota& quota : quotas_) {
      if (quota.rank == result_.ranks[rows_[RowIn(slot)]]) return &quota;
    }
    return nullptr;
  }

  uint32_t RowIn(uint32_t slot) const { return near_.value().RowIn(slot); }

  // Visits those of `slots` that the claim holds for, until `visit` gives true.
  bool AnyFor(uint32_t claim, const Remaining& slots, auto visit) {
    return near_.value().Any(claim, buckets_[claim], slots,
                             [&](uint32_t slot) { return Holds(claim, slot) && visit(slot); });
  }

  bool Holds(uint32_t claim, uint32_t slot) {
    ++test_count_;
    Work::PollSometimes();
    const uint32_t row = RowIn(slot);
    const auto distance = [&](const Likeness& likeness) {
      return std::abs(likeness.reaches[claim].value - likeness.values[row]);
    };
    for (const Likeness& likeness : likenesses_) {
      if (likeness.values.size() > 0 && distance(likeness) > likeness.reaches[claim].outer) {
        return false;
      }
    }
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Likeness& likeness = likenesses_[i];
      const bool is_sure =
          likeness.values.size() > 0 && distance(likeness) <= likeness.reaches[claim].inner;
      if (!is_sure && !columns_[i].Holds(claims_[claim], rows_[row])) return false;
    }
    return true;
  }

  absl::Status Check() {
    return test_count_ < kBatchRows
               ? absl::OkStatus()
               : job_.CountPairs(static_cast<int64_t>(std::exchange(test_count_, 0)));
  }

  bool TakeQuota(uint32_t slot) {
    Quota* const quota = QuotaOf(slot);
    if (quota != nullptr && quota->left == 0) return false;
    if (quota != nullptr) --quota->left;
    return true;
  }

  // Claims in this order lie far apart in memory, so a later one is fetched meanwhile.
  uint32_t ClaimAt(size_t turn) const {
    const uint32_t later = order_[std::min(turn + 4, order_.size() - 1)].second;
    __builtin_prefetch(&buckets_[later]);
    __builtin_prefetch(&slot_of_[later]);
    for (const Likeness& likeness : likenesses_) {
      if (likeness.values.size() > 0) __builtin_prefetch(&likeness.reaches[later]);
    }
    return order_[turn].second;
  }

  // With one loose column and no quota, this alone is the best there is.
  absl::Status MatchGreedily(Remaining& free) {
    const Likeness* const pivot = near_.value().pivot();
    order_.resize(claims_.size());
    for (uint32_t claim = 0; claim < claims_.size(); ++claim) {
      const Likeness::Reach reach = pivot != nullptr ? pivot->reaches[claim] : Likeness::Reach();
      order_[claim] = {reach.value + reach.outer, claim};
    }
    std::ranges::sort(order_, [](const auto& one, const auto& other) {
      Work::PollSometimes();
      return one < other;
    });
    for (size_t turn = 0; turn < order_.size(); ++turn) {
      const uint32_t claim = ClaimAt(turn);
      AnyFor(claim, free, [&](uint32_t slot) {
        free.Remove(slot);
        if (!TakeQuota(slot)) return false;
        slot_of_[claim] = slot;
        claim_in_[slot] = claim;
        return true;
      });
      TC_RETURN_IF_ERROR(Check());
    }
    return absl::OkStatus();
  }

  // A claim that can give up its slot, so that the one of an earlier step takes `taken`.
  struct Move {
    uint32_t claim = 0;
    uint32_t earlier = kNone;
    uint32_t taken = kNone;
  };

  void Apply(const std::vector<Move>& moves, uint32_t last, uint32_t slot) {
    for (uint32_t i = last; i != kNone; slot = moves[i].taken, i = moves[i].earlier) {
      const uint32_t claim = moves[i].claim;
      if (slot_of_[claim] != kNone) claim_in_[slot_of_[claim]] = kNone;
      slot_of_[claim] = slot;
      claim_in_[slot] = claim;
    }
  }

  // Seeks a chain of moves that makes room for the claim. `reached` gains the slots that it tried.
  absl::StatusOr<bool> MakeRoom(uint32_t claim, Remaining& untried,
                                std::vector<uint32_t>& reached) {
    std::vector<Move> moves = {{claim}};
    std::set<const Quota*> opened;
    const auto reach = [&](uint32_t slot) { untried.Remove(reached.emplace_back(slot)); };
    for (uint32_t i = 0; i < moves.size(); ++i) {
      const bool is_placed = AnyFor(moves[i].claim, untried, [&](uint32_t slot) {
        reach(slot);
        if (claim_in_[slot] != kNone) {
          moves.push_back({claim_in_[slot], i, slot});
        } else if (TakeQuota(slot)) {
          Apply(moves, i, slot);
          return true;
        } else if (opened.insert(QuotaOf(slot)).second) {
          // The rank is full, so any claim that has a row of it would do to make room.
          test_count_ += rows_.size();
          for (uint32_t other = untried.From(0); other < rows_.size();
               other = untried.From(other + 1)) {
            if (claim_in_[other] == kNone || QuotaOf(other) != QuotaOf(slot)) continue;
            reach(other);
            moves.push_back({claim_in_[other], i, slot});
          }
        }
        return false;
      });
      if (is_placed) return true;
      TC_RETURN_IF_ERROR(Check());
    }
    return false;
  }

  // What a failed search has reached is of no use to any later one, so it stays out.
  absl::Status Augment(const Remaining& free) {
    Remaining untried(rows_.size());
    // A claim with no slot holds for none that is still free, so a chain starts at one of these.
    Remaining wanted(rows_.size());
    for (uint32_t slot = free.From(0); slot < rows_.size(); slot = free.From(slot + 1)) {
      wanted.Remove(slot);
    }
    for (size_t turn = 0; turn < order_.size(); ++turn) {
      const uint32_t claim = ClaimAt(turn);
      TC_RETURN_IF_ERROR(Check());
      if (slot_of_[claim] != kNone || !AnyFor(claim, wanted, [](uint32_t) { return true; })) {
        continue;
      }
      std::vector<uint32_t> reached;
      TC_ASSIGN_OR_RETURN(const bool is_placed, MakeRoom(claim, untried, reached));
      for (const uint32_t slot : reached) {
        if (is_placed) {
          untried.Restore(slot);
        } else {
          wanted.Remove(slot);
        }
      }
    }
    return absl::OkStatus();
  }

  std::span<const ColumnPair> columns_;
  Selection claims_;
  Selection rows_;
  const Result& result_;
  Job& job_;
  std::vector<Likeness> likenesses_;
  std::vector<uint32_t> buckets_;  // The claims' and then the rows'.
  std::optional<NearRows> near_;
  std::vector<std::pair<double, uint32_t>> order_;  // Each claim, by the end of its reach.
  std::vector<Quota> quotas_;
  std::vector<uint32_t> slot_of_;
  std::vector<uint32_t> claim_in_;
  size_t test_count_ = 0;
};

}  // namespace

absl::StatusOr<Matching> Matching::Empty(size_t claimed_count, size_t row_count, Budget& budget) {
  Matching matching{Array<uint32_t>(budget), Array<uint32_t>(budget)};
  TC_RETURN_IF_ERROR(matching.row_of.GrowTo(claimed_count, kNone));
  TC_RETURN_IF_ERROR(matching.claim_of.GrowTo(row_count, kNone));
  return matching;
}

absl::Status MatchRows(std::span<const ColumnPair> columns, Selection claimed_rows, Selection rows,
                       const Result& result, Ranks ranks, Matching& matching, Job& job) {
  if (claimed_rows.empty() || rows.empty()) return absl::OkStatus();
  if (ranks != Ranks::kIgnored || !std::ranges::all_of(columns, &ColumnPair::IsExact)) {
    return Matcher(columns, claimed_rows, rows, result, job).Run(ranks, matching);
  }
  TC_ASSIGN_OR_RETURN(const Unsettled rest,
                      MatchSameRows(columns, claimed_rows, rows, matching, job));
  if (rest.claimed_rows.empty()) return absl::OkStatus();
  return Matcher(columns, rest.claimed_rows, rest.rows, result, job).Run(ranks, matching);
}

}  // namespace tablecheck::query
