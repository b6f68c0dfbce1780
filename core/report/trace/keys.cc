#include "core/report/trace/keys.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/values/calendar.h"
#include "core/values/date_pattern.h"
#include "core/values/spellings.h"
#include "core/values/spelt_dates.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxChoicesOfLevel = 8;
constexpr size_t kMaxKeyings = 24;
constexpr size_t kMaxKeys = 4;
constexpr size_t kMaxSeries = 64;

struct DatePart {
  std::string_view pattern;
  std::string_view words;
};

constexpr auto kDateParts = std::to_array<DatePart>({
    {"YYYY", "year"},
    {R"("FY"YYYY)", "year"},
    {R"("Q"Q)", "quarter"},
    {"Q", "quarter"},
    {R"(YYYY "Q"Q)", "quarter"},
    {R"(YYYY-"Q"Q)", "quarter"},
    {R"(YYYY"Q"Q)", "quarter"},
    {R"("Q"Q YYYY)", "quarter"},
    {R"("Q"Q-YYYY)", "quarter"},
    {R"("Q"Q YY)", "quarter"},
    {"Mon", "month"},
    {"MON", "month"},
    {"FMMonth", "month"},
    {"FMMM", "month"},
    {"MM", "month"},
    {"YYYY-MM", "month"},
    {"YYYY/MM", "month"},
    {"MM/YYYY", "month"},
    {"YYYYMM", "month"},
    {"Mon YYYY", "month"},
    {"Mon-YYYY", "month"},
    {"FMMonth YYYY", "month"},
    {"YYYY Mon", "month"},
    {"Mon-YY", "month"},
    {"Mon YY", "month"},
    {R"(IYYY-"W"IW)", "week"},
    {"Dy", "weekday"},
    {"FMDay", "weekday"},
});

std::string WithInitialCapitals(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_word = i == 0 || !absl::ascii_isalnum(text[i - 1]);
    text[i] = starts_word ? absl::ascii_toupper(text[i]) : absl::ascii_tolower(text[i]);
  }
  return text;
}

class ChoiceFinder {
 public:
  ChoiceFinder(const Block& block, LevelAt level) : level_(level), needed_(LabelsOf(block, level)) {
    for (const Line& line : block.axes[level.axis].lines) labels_.insert(line.labels[level.level]);
  }

  std::vector<KeyChoice> In(const View& view) && {
    for (const View::Column& column : view.columns) {
      Work::Poll();
      if (column.codes.empty() || needed_.empty()) continue;
      if (column.data->kind == DataColumn::Kind::kText) TryTexts(column);
      if (column.data->kind == DataColumn::Kind::kNumber) TryNumbers(column);
      if (column.data->kind == DataColumn::Kind::kDay) TryDates(column);
    }
    // Labels that are all of a column's values are likelier to be its than a few among many.
    std::ranges::stable_sort(found_, {}, [](const KeyChoice& choice) {
      return std::pair(-std::ssize(choice.labels),
                       std::ranges::count(choice.label_of_code, kNoRow) > 1);
    });
    std::erase_if(found_, [&, most = found_.empty() ? 0 : found_[0].labels.size()](
                              const KeyChoice& choice) { return choice.labels.size() < most; });
    found_.resize(std::min(found_.size(), kMaxChoicesOfLevel));
    return std::move(found_);
  }

  // Ranks and a lone year are values of many a column.
  bool MayBeNoKey() const {
    return needed_.size() <= 2 || std::ranges::all_of(needed_, [](const std::string& label) {
             return label.size() <= 2 && LeadingDigits(label) == label.size();
           });
  }

 private:
  // `label_at` gives the label of a code, or null. Says whether most labels are values.
  template <typename LabelAt>
  bool Try(KeyChoice choice, LabelAt label_at) {
    choice.level = level_;
    choice.label_of_code.assign(choice.column->data->code_count(), kNoRow);
    absl::flat_hash_map<const std::string*, uint32_t> numbers;
    for (size_t code = 1; code < choice.label_of_code.size(); ++code) {
      const std::string* const label = label_at(code);
      if (label == nullptr) continue;
      const auto [number, is_new] = numbers.try_emplace(label, numbers.size());
      if (is_new) choice.labels.push_back(*label);
      choice.label_of_code[code] = number->second;
    }
    if (3 * choice.labels.size() < 2 * needed_.size()) return false;
    found_.push_back(std::move(choice));
    return true;
  }
  const std::string* Find(std::string_view text) const {
    const auto found = labels_.find(text);
    return found != labels_.end() ? &*found : nullptr;
  }

  void TryTexts(const View::Column& column) {
    const std::vector<std::string>& texts = column.data->texts;
    if (Try({{}, &column, column.sql, column.data->name},
            [&](size_t code) { return Find(texts[code]); })) {
      return;
    }
    constexpr size_t kMaxRespeltTexts = 10'000;
    using Respell = std::string (*)(std::string);
    for (const auto& [function, respell] :
         std::initializer_list<std::pair<std::string_view, Respell>>{
             {"initcap", WithInitialCapitals},
             {"upper", [](std::string text) { return absl::AsciiStrToUpper(std::move(text)); }},
             {"lower", [](std::string text) { return absl::AsciiStrToLower(std::move(text)); }}}) {
      if (texts.size() > kMaxRespeltTexts || column.data->is_boolean ||
          Try({{}, &column, absl::StrCat(function, "(", column.sql, ")"), column.data->name},
              [&](size_t code) { return Find(respell(texts[code])); })) {
        return;
      }
    }
  }

  // `read` gives a label's point, and `point_of` that of one of the column's.
  bool TryPoints(KeyChoice choice,
                 absl::FunctionRef<std::optional<double>(const std::string&)> read,
                 absl::FunctionRef<double(double)> point_of) {
    absl::flat_hash_map<double, const std::string*> points;
    for (const std::string& label : labels_) {
      if (const std::optional<double> point = read(label)) points[*point] = &label;
    }
    const std::vector<double>& own = choice.column->data->points;
    return !points.empty() && Try(std::move(choice), [&](size_t code) {
      const auto found = points.find(point_of(own[code]));
      return found != points.end() ? found->second : nullptr;
    });
  }

  void TryNumbers(const View::Column& column) {
    const auto read = [](const std::string& label) {
      double number = 0;
      return Numeral::Scan(label) && !HasLeadingZero(label) && absl::SimpleAtod(label, &number)
                 ? std::optional(number)
                 : std::nullopt;
    };
    TryPoints({.column = &column,
               .sql = column.sql,
               .words = column.data->name,
               .has_number_values = true},
              read, std::identity());
  }

  void TryDates(const View::Column& column) {
    const auto words = [&](std::string_view part) {
      return absl::StrCat(part, " of ", column.data->name);
    };
    const size_t before = found_.size();
    std::string_view last_words;
    for (const DatePart& part : kDateParts) {
      const DatePattern pattern = DatePattern::Parse(part.pattern).value();
      std::string text;
      const auto label_at = [&](size_t code) {
        text.clear();
        pattern.Print({static_cast<int64_t>(column.data->points[code])}, text);
        return Find(text);
      };
      // Most patterns fit no label by its size alone.
      label_at(column.data->code_count() - 1);
      const bool may_fit = part.pattern.starts_with("FM") ||
                           std::ranges::count(labels_, text.size(), &std::string::size) > 0;
      if (may_fit && column.data->code_count() > 1 &&
          Try({{},
               &column,
               absl::Substitute("to_char($0, '$1')", column.sql, part.pattern),
               words(part.words)},
              label_at) &&
          std::exchange(last_words, part.words) == part.words &&
          found_.back().labels == found_[found_.size() - 2].labels) {
        found_.pop_back();
      }
    }
    if (found_.size() > before) return;
    const auto read = [](const std::string& label) {
      const std::optional<Moment> moment = ScanMoment(label, DateOrder::kEvident);
      return moment ? std::optional(static_cast<double>(moment->seconds)) : std::nullopt;
    };
    for (const std::string_view part : {"year", "quarter", "month", "week", "day"}) {
      TryPoints({.column = &column,
                 .sql = absl::Substitute("CAST(date_trunc('$0', $1) AS date)", part, column.sql),
                 .words = words(part),
                 .has_date_values = true},
                read, [field = FieldNamed(part).value()](double day) {
                  return static_cast<double>(Truncate(field, static_cast<int64_t>(day)));
                });
    }
    TryPoints({.column = &column,
               .sql = absl::StrCat("last_day(", column.sql, ")"),
               .words = words("month"),
               .has_date_values = true},
              read, [](double day) {
                const int64_t start = Truncate(Field::kMonth, static_cast<int64_t>(day));
                return static_cast<double>(AddMonths(start, 1).value_or(start) - kSecondsPerDay);
              });
  }

  LevelAt level_;
  std::vector<std::string> needed_;
  std::set<std::string, std::less<>> labels_;
  std::vector<KeyChoice> found_;
};

}  // namespace

std::vector<Keying> Keying::AllOf(const View& view, const Block& block,
                                  std::span<const FigureId> wanted) {
  using Keys = std::vector<const KeyChoice*>;
  std::deque<std::vector<KeyChoice>> choices;
  std::vector<Keys> mixes(1);
  for (const LevelAt level : LevelsOf(block)) {
    ChoiceFinder finder(block, level);
    const bool may_be_none = finder.MayBeNoKey();
    const std::vector<KeyChoice>& own = choices.emplace_back(std::move(finder).In(view));
    std::vector<Keys> longer;
    for (const Keys& mix : mixes) {
      const size_t count = longer.size();
      for (const KeyChoice& choice : own) {
        if (mix.size() == kMaxKeys || std::ranges::count(mix, choice.sql, &KeyChoice::sql) > 0) {
          continue;
        }
        longer.emplace_back(mix).push_back(&choice);
      }
      if (may_be_none || longer.size() == count) longer.push_back(mix);
    }
    // Parts of dates are likelier to be of one column than of two.
    std::ranges::stable_sort(longer, {}, [](const Keys& mix) {
      std::set<const View::Column*> dates;
      for (const KeyChoice* key : mix) {
        if (key->column->data->kind == DataColumn::Kind::kDay) dates.insert(key->column);
      }
      return dates.size() > 1;
    });
    longer.resize(std::min(longer.size(), kMaxKeyings));
    mixes = std::move(longer);
  }
  std::vector<Keying> all;
  for (const Keys& mix : mixes) {
    Keying keying{&view};
    std::vector<LevelAt> levels;
    for (const KeyChoice* key : mix) levels.push_back(keying.keys.emplace_back(*key).level);
    const auto is_value = [&](size_t key, const std::string& label) {
      return std::ranges::count(mix[key]->labels, label) > 0;
    };
    keying.arranged = Arrangement::Of(block, levels, is_value, wanted);
    if (!keying.arranged.series.empty() && keying.arranged.series.size() <= kMaxSeries) {
      all.push_back(std::move(keying));
    }
  }
  return all;
}

absl::Status Keying::SortRows(Charge& charge) {
  if (!rows.empty()) return absl::OkStatus();
  TC_RETURN_IF_ERROR(charge.Add(view->row_count * 6));
  // Each key takes 16 bits of a group's number, since a block has fewer labels than that.
  static_assert(kMaxKeys <= 4 && kMaxFigures < 0xFFFE);
  constexpr uint64_t kNullLabel = 0xFFFE;
  std::vector<absl::flat_hash_map<std::string_view, uint64_t>> label_numbers(keys.size());
  for (size_t key = 0; key < keys.size(); ++key) {
    for (const std::string& label : keys[key].labels) {
      label_numbers[key].try_emplace(label, label_numbers[key].size());
    }
  }
  absl::flat_hash_map<uint64_t, uint32_t> groups;
  for (uint32_t group = 0; group < arranged.groups.size(); ++group) {
    uint64_t number = 0;
    bool is_known = !arranged.IsTotal(group);
    for (size_t key = 0; key < keys.size(); ++key) {
      const Label& label = arranged.groups[group][key];
      const auto found = label_numbers[key].find(label.text);
      const bool is_null = label.kind == Label::Kind::kNull;
      is_known &= is_null ? keys[key].column->has_nulls : found != label_numbers[key].end();
      if (is_known) number = number << 16 | (is_null ? kNullLabel : found->second & 0xFFFF);
    }
    is_searched.push_back(is_known && groups.try_emplace(number, group).second);
  }
  rows.resize(arranged.groups.size() + 1);
  for (uint32_t row = 0; row < view->row_count; ++row) {
    uint64_t number = 0;
    for (const KeyChoice& key : keys) {
      const uint32_t code = key.column->codes[row];
      number = number << 16 | (code == 0 ? kNullLabel : key.label_of_code[code] & 0xFFFF);
    }
    const auto found = groups.find(number);
    (found != groups.end() ? rows[found->second] : rows.back()).push_back(row);
  }
  // One total of each kind.
  std::set<std::vector<bool>> kinds;
  for (size_t total = 0; total < arranged.groups.size(); ++total) {
    const std::vector<Label>& labels = arranged.groups[total];
    std::vector<bool> kind;
    kind.reserve(labels.size());
    for (const Label& label : labels) kind.push_back(label.kind == Label::Kind::kTotal);
    if (!arranged.IsTotal(total) || !kinds.insert(kind).second) continue;
    const auto covers = [](const Label& own, const Label& part) {
      return own.kind == Label::Kind::kTotal || own == part;
    };
    for (size_t group = 0; group < arranged.groups.size(); ++group) {
      if (!is_searched[group] || !std::ranges::equal(labels, arranged.groups[group], covers)) {
        continue;
      }
      TC_RETURN_IF_ERROR(charge.Add(rows[group].size() * 6));
      rows[total].insert(rows[total].end(), rows[group].begin(), rows[group].end());
    }
  }
  return Work::Check();
}

}  // namespace tablecheck::report
