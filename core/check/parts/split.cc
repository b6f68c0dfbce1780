#include "core/check/parts/split.h"

#include <algorithm>
#include <mutex>

#include "core/check/parts/telling_columns.h"

namespace tablecheck::query {
namespace {

// With their values as they are compared, and what pairs them.
size_t BytesToCompare(const StoredRows& side) {
  constexpr size_t kValueBytes = 16;
  constexpr size_t kPairingBytes = 48;
  return side.bytes() + side.row_count() * (kPairingBytes + kValueBytes * side.types().size());
}

}  // namespace

Part::Part(const WholeCheck& whole, LoadedRows rows, LoadedRows claims)
    : rows_(std::move(rows)),
      claims_(std::move(claims)),
      answer_(whole.answer),
      claim_(whole.claim) {
  answer_.result.count = answer_.result.rows.row_count = rows_.table.row_count;
  answer_.row_numbers = {rows_.table.columns.back().Get<int64_t>()};
  for (size_t i = 0; i < answer_.columns.size(); ++i) {
    answer_.columns[i].written = rows_.table.columns[i];
  }
  claim_.row_count = claims_.table.row_count;
  claim_.row_numbers = {claims_.table.columns.back().Get<int64_t>()};
  for (size_t i = 0; i < claim_.columns.size(); ++i) {
    claim_.columns[i].written = claims_.table.columns[i];
  }
}

absl::StatusOr<std::unique_ptr<Part>> Part::Of(const WholeCheck& whole, LoadedRows rows,
                                               LoadedRows claims, bool tells_twins) {
  auto part = std::make_unique<Part>(whole, std::move(rows), std::move(claims));
  TC_ASSIGN_OR_RETURN(Comparer comparer, Comparer::Of(whole.question, part->claim_, part->answer_,
                                                      whole.job, tells_twins, whole.columns));
  part->comparer_.emplace(std::move(comparer));
  return part;
}

Split::Split(const WholeCheck& whole, std::shared_ptr<const StoredRows> rows,
             std::shared_ptr<const StoredRows> claims)
    : whole_(whole),
      rows_(std::move(rows)),
      claims_(std::move(claims)),
      part_count_(BucketedRows::CountFor(
          whole.fineness * (BytesToCompare(*rows_) + BytesToCompare(*claims_)), whole.job)) {}

absl::StatusOr<std::vector<ColumnSigns>> Split::By(std::vector<size_t> columns) {
  std::ranges::sort(columns);
  std::vector<ColumnSigns> signs;
  if (claim_buckets_ != nullptr && (columns == columns_ || part_count_ == 1)) return signs;
  row_buckets_ = nullptr;
  claim_buckets_ = nullptr;
  columns_ = std::move(columns);
  signs.resize(whole_.columns.size());
  // Twins have one value, so they meet.
  WholeCheck by_value = whole_;
  for (WholeColumn& column : by_value.columns) column.has_twins = std::nullopt;
  std::mutex mutex;
  for (const bool is_claim : {false, true}) {
    const auto hash = [&](const Batch& batch, std::span<uint32_t> hashes) -> absl::Status {
      TC_ASSIGN_OR_RETURN(const auto part, Part::Of(by_value, {is_claim ? rows_->NoRows() : batch},
                                                    {is_claim ? batch : claims_->NoRows()}));
      const std::vector<ColumnPair>& pairs = part->comparer().columns();
      TC_RETURN_IF_ERROR(MixColumns(part->comparer(), columns_, is_claim, hashes));
      const std::scoped_lock lock(mutex);
      for (size_t i = 0; i < signs.size(); ++i) signs[i].Merge(pairs[i].equated().signs);
      return absl::OkStatus();
    };
    TC_ASSIGN_OR_RETURN(auto buckets,
                        BucketedRows::Of(is_claim ? *claims_ : *rows_, part_count_, hash));
    (is_claim ? claim_buckets_ : row_buckets_) = std::move(buckets);
  }
  return signs;
}

absl::StatusOr<bool> Split::ForEach(Visit visit, bool tells_twins) const {
  for (uint32_t bucket = 0; bucket < part_count_; ++bucket) {
    TC_ASSIGN_OR_RETURN(LoadedRows rows, row_buckets_->Load(bucket));
    TC_ASSIGN_OR_RETURN(LoadedRows claims, claim_buckets_->Load(bucket));
    TC_ASSIGN_OR_RETURN(const auto part,
                        Part::Of(whole_, std::move(rows), std::move(claims), tells_twins));
    TC_ASSIGN_OR_RETURN(const bool goes_on, visit(*part));
    if (!goes_on) return false;
  }
  return true;
}

}  // namespace tablecheck::query
