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
void ExpectExactAfterMerging(bool through_bytes) {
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
        if (through_bytes) share = Totals::Deserialize(share.Serialize(), KeyCount(seed)).value();
      }
    }
    for (; shares.size() > 1; shares.pop_back()) {
      std::ranges::shuffle(shares, random);
      shares[0].Merge(shares.back());
    }
    ASSERT_EQ(shares[0].ToLines(), SlowTotals(pieces, KeyCount(seed))) << "seed " << seed;
  }
}

TEST(Aggregates, AreExactForAnySplitAndOrderOfMerging) { ExpectExactAfterMerging(false); }

TEST(SavedState, TakesMoreRowsAndMerges) { ExpectExactAfterMerging(true); }

TEST(SavedState, GivesTheSameResults) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const Totals totals = InOnePass(RandomPieces(random, seed % 7), KeyCount(seed));
    const absl::StatusOr<Totals> read = Totals::Deserialize(totals.Serialize(), KeyCount(seed));
    ASSERT_TRUE(read.ok()) << read.status() << ", seed " << seed;
    ASSERT_EQ(read->ToLines(), totals.ToLines()) << "seed " << seed;
  }
}

TEST(SavedState, IsRefusedIfCutExtendedOrChanged) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const std::string bytes = InOnePass(RandomPieces(random, 1), KeyCount(seed)).Serialize();
    const auto is_refused = [&](std::string_view corrupt) {
      return CauseOf(Totals::Deserialize(corrupt, KeyCount(seed)).status()) == kBrokenStream.word;
    };
    ASSERT_TRUE(is_refused(bytes + '\0')) << "seed " << seed;
    for (size_t at = 0; at < bytes.size(); ++at) {
      ASSERT_TRUE(is_refused(bytes.substr(0, at))) << "seed " << seed << ", cut at " << at;
      std::string changed = bytes;
      changed[at] = static_cast<char>(changed[at] ^ 1 << random() % 8);
      ASSERT_TRUE(is_refused(changed)) << "seed " << seed << ", changed at " << at;
    }
  }
}

}  // namespace
}  // namespace tablecheck
