#include "core/tables/partition.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "utf8_validity.h"

namespace tablecheck {
namespace {

using Keys = std::vector<std::optional<size_t>>;

constexpr size_t kMaxFoldersBytes = 4096;

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    std::string byte;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           absl::HexStringToBytes(text.substr(at + 1, 2), &byte);
    decoded += is_escape ? byte[0] : text[at];
    at += is_escape ? 2 : 0;
  }
  return decoded;
}

class PartitionScanner final : public Scanner {
 public:
  PartitionScanner(std::unique_ptr<Scanner> scanner, const Partition& partition, const Keys& keys)
      : scanner_(std::move(scanner)), partition_(partition), keys_(keys) {}

  absl::StatusOr<bool> Take() override { return scanner_->Take(); }

  absl::Status Scan(BatchSink sink) override {
    return scanner_->Scan([&](const Batch& own) {
      Batch batch{.row_count = own.row_count, .sheet_rows = own.sheet_rows};
      for (size_t next = 0; const std::optional<size_t> key : keys_) {
        if (!key && std::max(next, batch.columns.size()) < 64) {
          batch.plain_columns |= (own.plain_columns >> next & 1) << batch.columns.size();
        }
        batch.columns.push_back(
            key ? Vector::OfCells(Type::kUntyped, {own.row_count, partition_.cell(*key)})
                : own.columns[next++]);
      }
      return sink(batch);
    });
  }

 private:
  std::unique_ptr<Scanner> scanner_;
  const Partition& partition_;
  const Keys& keys_;
};

class PartitionReader final : public TableReader {
 public:
  PartitionReader(TableReader& reader, const Partition& partition, Keys keys)
      : reader_(reader), partition_(partition), keys_(std::move(keys)) {}

  std::vector<Type> types() const override {
    const std::vector<Type> own = reader_.types();
    std::vector<Type> types;
    types.reserve(keys_.size());
    for (size_t next = 0; const auto& key : keys_) {
      types.push_back(key ? Type::kUntyped : own[next++]);
    }
    return types;
  }
  bool has_semicolons() const override { return reader_.has_semicolons(); }
  std::unique_ptr<Scanner> NewScanner() override {
    return std::make_unique<PartitionScanner>(reader_.NewScanner(), partition_, keys_);
  }
  absl::Status Finish() override { return reader_.Finish(); }

 private:
  TableReader& reader_;
  const Partition& partition_;
  Keys keys_;
};

}  // namespace

absl::StatusOr<Partition> Partition::Parse(std::string_view folders) {
  if (folders.size() > kMaxFoldersBytes) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a file's folders may have at most ", kMaxFoldersBytes, " bytes"));
  }
  Partition partition;
  for (const std::string_view folder : absl::StrSplit(folders, '/')) {
    const size_t sign = folder.find('=');
    if (sign == 0 || sign == std::string_view::npos) continue;
    std::string name = PercentDecoded(folder.substr(0, sign));
    std::string value = PercentDecoded(folder.substr(sign + 1));
    if (!utf8_range::IsStructurallyValid(name) || !utf8_range::IsStructurallyValid(value)) {
      return Refusal(kMalformedTable, "", "the folder " + Quote(folder) + " is not named in UTF-8");
    }
    if (std::ranges::any_of(partition.names,
                            [&](const auto& each) { return NamesAreAlike(each, name); })) {
      return Refusal(kAmbiguousInput, "", "two of its folders give column " + Quote(name));
    }
    partition.names.push_back(std::move(name));
    partition.values.push_back(std::move(value));
  }
  return partition;
}

std::unique_ptr<TableReader> Partition::AddTo(TableReader& reader, Keys keys) const {
  return std::make_unique<PartitionReader>(reader, *this, std::move(keys));
}

}  // namespace tablecheck
