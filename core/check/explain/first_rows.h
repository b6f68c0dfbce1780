// The mistake of taking a preview for the whole table, in a claim of one row of totals.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/check/explain/value_causes.h"
#include "core/sql/run/prefix_totals.h"

namespace tablecheck {

// Some prefix of a long table gives almost any short number by chance, and any count that is too
// low. So the commonest sizes of preview are always tried, and the rest only as far as the claim
// has digits to tell them apart.
class FirstRows {
 public:
  // `function` is the name of the aggregate that is claimed, if it is just one.
  FirstRows(std::string_view function, const ClaimedNumber& claimed);

  // Up to this, every length is tried.
  int64_t any_size() const { return any_size_; }
  // How many of the table's rows give the claim. `values` has a number for each length.
  std::optional<int64_t> Find(std::span<const PrefixTotals::Length> lengths, const Vector& values,
                              const Slip& slip) const;

 private:
  bool IsPreview(int64_t rows) const;

  ClaimedNumber claimed_;
  bool tries_rarer_previews_ = false;
  bool needs_own_size_ = false;  // The claim is a count that must be the preview's very size.
  bool is_telling_ = true;
  int64_t any_size_ = 0;
};

}  // namespace tablecheck
