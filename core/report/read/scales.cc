#include "core/report/read/scales.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

// As 3 for "to the nearest thousand".
int ZerosOfRounding(std::string_view heading) {
  static const RE2 nearest(
      R"((?i)\bnearest \p{Sc}?(?:(ten|hundred|thousand|million)|1([0,]*0))\b)");
  std::string word;
  std::string zeros;
  if (!RE2::PartialMatch(heading, nearest, &word, &zeros)) return 0;
  if (word.empty()) return static_cast<int>(std::ranges::count(zeros, '0'));
  return absl::EqualsIgnoreCase(word, "ten") ? 1 : PowerOfWord(word);
}

}  // namespace

int PowerOfWord(std::string_view word) {
  for (const auto& [name, power] : {std::pair("hundred", 2),
                                    {"thousand", 3},
                                    {"million", 6},
                                    {"billion", 9},
                                    {"trillion", 12}}) {
    if (absl::EqualsIgnoreCase(word, name)) return power;
  }
  return 0;
}

int ScaleOfHeading(std::string_view heading) {
  static const RE2 in_words(
      R"((?i)(?:\bin |[(\[] ?(?:[^()\d\s]{1,8},? )?|, |\p{Sc} ?|\b(?:USD|EUR|GBP) )(thousand|million|billion|trillion)s?\b)");
  static const RE2 in_short(
      R"((?:(?:\p{Sc}|\b(?:USD|EUR|GBP)) ?(k|K|m|M|mn|MM|bn|B|'?000s?)|[(\[](k|K|M|mn|bn|['’]?000s?|1,000s?)(?: ?\p{Sc}| USD| EUR)?[)\]]|\bin (['’]?000s|1,000s|k|mn|bn)|[(\[ ](k|M)(?:\p{Sc}|EUR|USD))(?:$|[^\pL\d]))");
  std::array<std::string_view, 4> words;
  if (absl::StrContainsIgnoreCase(heading, "(per ") ||
      absl::StrContainsIgnoreCase(heading, "(nearest ") ||
      (!RE2::PartialMatch(heading, in_words, words.data()) &&
       !RE2::PartialMatch(heading, in_short, words.data(), &words[1], &words[2], &words[3]))) {
    return 0;
  }
  const std::string word =
      absl::AsciiStrToLower(*std::ranges::find_if_not(words, &std::string_view::empty));
  if (word.starts_with("tr")) return 12;
  if (word.starts_with('b')) return 9;
  return word.starts_with('m') ? 6 : 3;
}

void ApplyScales(const Block& block, Report& report) {
  const auto scales_of = [](const Axis& axis) {
    std::vector<int> scales;
    scales.reserve(axis.lines.size());
    for (const Line& line : axis.lines) scales.push_back(ScaleOfHeading(line.Name()));
    // A bare "Total" is in the unit of its parts.
    const int most = std::ranges::max(scales);
    for (size_t i = 0; i < scales.size() && most > 0; ++i) {
      if (scales[i] == 0 && MeansTotal(axis.lines[i].Name())) scales[i] = most;
    }
    return scales;
  };
  const std::array scales = {scales_of(block.axes[kRows]), scales_of(block.axes[kColumns])};
  std::string caption = block.caption;
  for (const Axis::Level& level : block.axes[kRows].levels) {
    absl::StrAppend(&caption, "\n", level.name);
  }
  const int shared = ScaleOfHeading(caption);
  std::vector<int> zeros;
  zeros.reserve(scales[kColumns].size());
  for (const Line& line : block.axes[kColumns].lines) {
    zeros.push_back(ZerosOfRounding(absl::StrCat(line.Name(), " ", caption)));
  }
  const bool has_money = std::ranges::any_of(block.figures, [&](FigureId id) {
    return id != kNoFigure && !report.figures[id].number.currency.empty();
  });
  static const RE2 unscaled(
      R"((?i)\b(?:count|n|number|average|avg|mean|median|per|rate|percent|share)\b|%)");
  for (size_t row = 0; row < scales[kRows].size(); ++row) {
    for (size_t column = 0; column < scales[kColumns].size(); ++column) {
      const FigureId id = block.At(kRows, row, column);
      if (id == kNoFigure || report.PassageOf(id).number->shift != 0) continue;
      Figure& figure = report.figures[id];
      int power = std::max(scales[kRows][row], scales[kColumns][column]);
      if (power == 0 && shared != 0 && has_money == !figure.number.currency.empty() &&
          !RE2::PartialMatch(block.axes[kColumns].lines[column].Name(), unscaled) &&
          !RE2::PartialMatch(block.axes[kRows].lines[row].Name(), unscaled)) {
        power = shared;
      }
      // A reader goes by the heading, whatever thousands the cell's format drops.
      const int more = power == 0 ? 0 : power - figure.shift;
      figure.Scale(more);
      figure.heading_scale = power;
      figure.stored_shift += more;
      if (zeros[column] > 0 && figure.is_plain() && figure.number.places == 0 &&
          figure.number.Digits() % TenToThe(zeros[column]) == 0) {
        figure.number.places = -zeros[column];
      }
    }
  }
}

}  // namespace tablecheck::report
