// However its rows reach a state, its results are those of plain loops over fractions.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/unit/totals.h"

namespace tablecheck {
namespace {

constexpr unsigned kSeeds = 1000;

size_t KeyCount(unsigned seed) { return seed % (kMaxKeys + 1); }

Totals InOnePass(std::span<const Piece> pieces, size_t key_count) {
  Totals totals(key_count);
  for (uint32_t i = 0; i < pieces.size(); ++i) totals.Add(pieces[i].batch, i);
  return totals;
}

TEST(Aggregates, AreExactInOnePass) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Piece> pieces = RandomPieces(random, seed % 7);
    ASSERT_EQ(InOnePass(pieces, KeyCount(seed)).ToLines(), SlowTotals(pieces, KeyCount(seed)))
        << "seed " << seed;
  }
}

// Deals the pieces out in batches of any size, and merges the shares two at a time.
TEST(Aggregates, AreExactForAnySplitAndOrderOfMerging) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Piece> pieces = RandomPieces(random, 8);
    std::vector<Totals> shares;
    while (shares.size() < 2 + seed % 5) shares.emplace_back(KeyCount(seed));
    for (uint32_t i = 0; i < pieces.size(); ++i) {
      Totals& share = shares[random() % shares.size()];
      for (size_t start = 0, size = 0; start < pieces[i].batch.row_count; start += size) {
        size = 1 + random() % (pieces[i].batch.row_count - start);
        share.Add(pieces[i].batch.Slice(start, size), i);
      }
    }
    for (; shares.size() > 1; shares.pop_back()) {
      std::ranges::shuffle(shares, random);
      shares[0].Merge(shares.back());
    }
    ASSERT_EQ(shares[0].ToLines(), SlowTotals(pieces, KeyCount(seed))) << "seed " << seed;
  }
}

TEST(Aggregates, AreTheSameOnceAbsorbed) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const Totals totals = InOnePass(RandomPieces(random, seed % 7), KeyCount(seed));
    ASSERT_EQ(totals.Absorbed().ToLines(), totals.ToLines()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tablecheck
