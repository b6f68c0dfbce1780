#include "core/tables/copies.h"

#include <tuple>

#include "absl/crc/crc32c.h"
#include "core/readers/byte_stream.h"

namespace tablecheck {
namespace {

using Alike = std::vector<size_t>;

// Two files that merely share a checksum raise a doubt that they need not, and no more.
absl::StatusOr<uint32_t> ChecksumOf(const TableFile& file, bool is_whole) {
  TC_ASSIGN_OR_RETURN(const ByteSource bytes, file.open_bytes());
  std::string buffer(size_t{16} << 10, '\0');
  absl::crc32c_t checksum{0};
  while (true) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_ASSIGN_OR_RETURN(const size_t size, ReadFully(bytes, buffer));
    checksum = absl::ExtendCrc32c(checksum, std::string_view(buffer).substr(0, size));
    if (size < buffer.size() || !is_whole) return static_cast<uint32_t>(checksum);
  }
}

absl::StatusOr<std::vector<Alike>> Refine(std::span<const TableFile> files,
                                          const std::vector<Alike>& groups, bool is_whole) {
  std::vector<Alike> finer;
  for (const Alike& group : groups) {
    std::map<uint32_t, Alike> by_checksum;
    for (const size_t i : group.size() > 1 ? group : Alike()) {
      const absl::StatusOr<uint32_t> checksum = ChecksumOf(files[i], is_whole);
      TC_RETURN_IF_ERROR(files[i].Placed(checksum.status()));
      by_checksum[*checksum].push_back(i);
    }
    for (auto& [checksum, alike] : by_checksum) finer.push_back(std::move(alike));
  }
  return finer;
}

}  // namespace

absl::StatusOr<std::map<size_t, size_t>> FindCopies(std::span<const TableFile> files) {
  std::map<std::tuple<int64_t, std::string, std::vector<std::string>>, Alike> by_size;
  for (size_t i = 0; i < files.size(); ++i) {
    const TableFile& file = files[i];
    if (!file.open_bytes || file.is_flowing() || file.options.trusts_files) continue;
    by_size[{file.size, file.sheet, file.partition.values}].push_back(i);
  }
  std::vector<Alike> groups;
  groups.reserve(by_size.size());
  for (auto& [size, alike] : by_size) groups.push_back(std::move(alike));
  for (const bool is_whole : {false, true}) {
    TC_ASSIGN_OR_RETURN(groups, Refine(files, groups, is_whole));
  }
  std::map<size_t, size_t> copies;
  for (const Alike& group : groups) {
    for (const size_t copy : std::span(group).subspan(1)) copies[copy] = group[0];
  }
  return copies;
}

}  // namespace tablecheck
