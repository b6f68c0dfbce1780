// The figures of a report, and the blocks that they stand in.
#pragma once

#include <array>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/report/read/document.h"
#include "core/values/totals.h"

namespace tablecheck::report {

inline constexpr size_t kMaxFigures = 20'000;

using FigureId = uint32_t;
inline constexpr FigureId kNoFigure = UINT32_MAX;

struct Figure : Mention {
  enum class Listing : uint8_t {
    kListed,
    kUnlisted,   // It is hidden or ignored, or has turned out to be no figure.
    kIfClaimed,  // A year in a sentence.
    kUnlessKey,  // A number that may be a label.
  };

  size_t passage = 0;
  Listing listing = Listing::kListed;
  int heading_scale = 0;
  int stored_shift = 0;  // Its value is its cell's times 10 to this power.
};

// A row or a column of a block.
struct Line {
  // Its labels that say something, as one name.
  std::string Name() const;
  bool is_total() const { return total_from.has_value(); }

  int position = 0;                 // On the sheet.
  std::vector<std::string> labels;  // One for each level, the outermost first.
  // If it may be a total: the first level whose values it takes together, and how sure that is.
  std::optional<size_t> total_from;
  TotalLabel total_label = TotalLabel::kNone;
  bool follows_gap = false;
};

struct Axis {
  struct Level {
    std::string name;
    std::vector<FigureId> doubtful_labels;
  };

  std::vector<Level> levels;
  std::vector<Line> lines;
};

inline constexpr size_t kRows = 0;
inline constexpr size_t kColumns = 1;

// A list, a cross-tab, or pairs of a label and a value.
struct Block {
  // `line` is on that axis, and `across` on the other.
  FigureId At(size_t axis, size_t line, size_t across) const {
    return axis == kRows ? figures[line * axes[kColumns].lines.size() + across]
                         : figures[across * axes[kColumns].lines.size() + line];
  }

  std::array<Axis, 2> axes;
  std::vector<FigureId> figures;                 // Row by row, with kNoFigure for a blank.
  std::set<std::pair<size_t, size_t>> withheld;  // The row and column of each mark such as N/A.
  std::vector<size_t> headings;                  // Passages.
  std::string caption;
  bool has_dashes = false;  // In place of zeros.
};

struct Report {
  static absl::StatusOr<Report> Of(Document document);

  const Passage& PassageOf(FigureId id) const { return document.passages[figures[id].passage]; }
  std::string_view TextOf(FigureId id) const;
  // As the reply has them.
  std::pair<int, int> RowAndColumnOf(FigureId id) const;
  std::string PlaceOf(FigureId id) const;
  std::string PlaceOf(std::span<const FigureId> some) const;
  // Of the cells that those stand in, as a check may name it.
  std::string RangeOf(std::span<const FigureId> some) const;

  FigureId Add(size_t passage, const Mention& mention,
               Figure::Listing listing = Figure::Listing::kListed);

  Document document;
  std::vector<Figure> figures;
  std::vector<std::vector<FigureId>> figures_in;  // For each passage, from its start.
  std::vector<Block> blocks;
};

}  // namespace tablecheck::report
