#include "core/check/summary/sides.h"

#include <algorithm>

namespace tablecheck::query {
namespace {

// Several files go by the folder that has them all. Empty if they have no name.
std::string NameOfFiles(std::span<const TableFile> files) {
  if (files.empty()) return "";
  std::string_view shared = files[0].name;
  if (files.size() == 1) return Printable(shared);
  for (const TableFile& file : files) {
    shared = shared.substr(0, std::ranges::mismatch(shared, file.name).in1 - shared.begin());
  }
  return Printable(shared.substr(0, shared.rfind('/') + 1));
}

}  // namespace

Sides SidesOf(const Question& question, const InputFiles& files) {
  Sides sides;
  if (const std::string name = NameOfFiles(files.claim); !name.empty()) sides.claim = name;
  if (question.is_plain_diff() && files.tables.size() == 1) {
    const std::string name = NameOfFiles(files.tables.begin()->second);
    if (!name.empty()) sides.result = name;
  }
  return sides.result == sides.claim ? Sides() : sides;
}

}  // namespace tablecheck::query
