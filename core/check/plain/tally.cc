#include "core/check/plain/tally.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/check/plain/plain_program.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/engine/readings.h"
#include "core/engine/scheduler.h"

namespace tablecheck::audit {

// The question, for the types of one file.
struct Tally::Bound : PlainProgram {
  using PlainProgram::PlainProgram;

  std::optional<Step> filter;
  FilterWatch::Post* post = nullptr;
  // Untyped columns, in which a word for null would go unnoticed.
  std::vector<size_t> filtered;
  std::vector<size_t> counted;
};

Tally::Tally(const Question& question, const Resources& resources, bool explains, Budget& budget,
             Notes& notes)
    : question_(question),
      resources_(resources),
      explains_(explains),
      budget_(budget),
      notes_(notes),
      unfiltered_budget_(resources.max_memory_bytes / 4),
      plan_(explains ? WithEvidence(question.plan) : question.plan),
      column_facts_(plan_.columns.size()),
      filter_watch_(notes),
      shares_(resources.threads),
      has_unfiltered_(explains && question.filter) {
  for (size_t i = 0; explains && i < question.claims.size(); ++i) {
    watches_.emplace_back(question.measures[i], question.claims[i], question.closeness);
    next_watched_size_ = std::min(next_watched_size_, watches_.back().NextSize(0));
  }
}

absl::Status Tally::Read(TableReader& reader, std::span<const Spelling> spellings) {
  const std::vector<Type> types = reader.types();
  Bound bound(plan_.columns, types, spellings, question_.reading);
  for (size_t i = 0; i < types.size(); ++i) {
    column_facts_[i].types |= 1U << static_cast<int>(types[i]);
    if (types[i] > Type::kMixed) continue;
    const auto counts = [i](Measure measure) {
      return measure.column == i &&
             (measure.function == Function::kCount || measure.function == Function::kCountDistinct);
    };
    if (question_.plan.ReadsNumbers(i)) {
      spellings[i].NoteNumbers(plan_.columns[i], notes_);
    } else if (std::ranges::any_of(question_.measures, counts)) {
      bound.counted.push_back(i);
    }
  }
  if (question_.exchange != nullptr) {
    std::vector<Exchange::KeyColumn> keys;
    keys.reserve(plan_.key_columns.size());
    for (const size_t column : plan_.key_columns) {
      keys.push_back({types[column] == Type::kFloat ? Type::kNumber : types[column]});
    }
    TC_RETURN_IF_ERROR(question_.exchange->Start(plan_, keys));
  }
  if (question_.filter) {
    TC_ASSIGN_OR_RETURN(const Term filter, bound.BindFilter(*question_.filter));
    bound.filter = bound.compiler.Add(filter);
    bound.post = &filter_watch_.Watch(filter, bound.binding.terms, bound.compiler);
    for (const auto& [note, warning] : bound.binding.notes.all()) notes_.Add(note, warning);
    for (const Term column : filter->columns) {
      for (const Origin& origin : column->origins) bound.filtered.push_back(origin.column);
    }
  }
  const absl::Status status = RunScan(
      {.threads = resources_.threads,
       .new_scanner = [&] { return reader.NewScanner(); },
       .sink = [&](int thread, uint32_t piece,
                   const Batch& batch) { return Add(bound, shares_[thread], piece, batch); },
       .needs_order = [&] { return next_watched_size_ != FirstRowsWatch::kNever; }},
      piece_count_);
  for (Share& share : shares_) share.memory.clear();
  return status;
}

absl::Status Tally::Add(const Bound& bound, Share& share, uint32_t piece, const Batch& batch) {
  if (!share.matched) {
    TC_ASSIGN_OR_RETURN(share.matched, Aggregation::Create(plan_, budget_));
  }
  for (size_t i = 0; explains_ && i < batch.columns.size(); ++i) {
    if (batch.columns[i].As<float>() != nullptr) column_facts_[i].has_single_floats = true;
  }
  Frame all(bound.compiler.program(), batch, share.memory);
  Buffer<uint32_t> kept;
  std::optional<Frame> some;
  if (bound.filter) {
    TC_ASSIGN_OR_RETURN(const Vector keeps, all.Get(*bound.filter));
    bound.post->Observe(all);
    kept = TrueRows(keeps.Flat());
    some.emplace(all, kept);
  }
  Frame& rows = some ? *some : all;
  WatchNullWords(bound, all, rows, kept);
  TC_ASSIGN_OR_RETURN(const std::vector<Input> inputs, InputsOf(plan_, bound, rows));
  if (next_watched_size_ != FirstRowsWatch::kNever) {
    if (!some) {
      kept = Buffer<uint32_t>(batch.row_count);
      std::iota(kept.begin(), kept.end(), 0);
    }
    TC_RETURN_IF_ERROR(AddWatched(inputs, kept, batch.row_count));
  } else if (const absl::Status status = question_.exchange != nullptr
                                             ? question_.exchange->Add(inputs, rows.row_count())
                                             : share.matched->Add(inputs, rows.row_count(), piece);
             !status.ok()) {
    const std::optional<size_t> row = RowOf(status);
    return some && row ? AtRow(kept[*row], status) : status;
  }
  rows_read_ += static_cast<int64_t>(batch.row_count);
  rows_matched_ += static_cast<int64_t>(rows.row_count());
  if (has_unfiltered_) GiveUpUnfiltered(AddUnfiltered(bound, share, all));
  if (!has_unfiltered_) share.unfiltered.reset();
  return absl::OkStatus();
}

void Tally::WatchNullWords(const Bound& bound, Frame& all, Frame& rows, Selection kept) {
  const auto words_in = [&](Frame& frame, size_t column) {
    const absl::StatusOr<Vector> values = frame.Get(bound.values[column]);
    return values.ok() ? NullWordsIn(*values) & ~question_.quoted_null_words : 0;
  };
  for (const size_t column : bound.counted) {
    if (const NullWords words = words_in(rows, column); words != 0) null_words_ |= words;
  }
  NullWords words = 0;
  for (const size_t column : bound.filtered) words |= words_in(all, column);
  for (const std::string& word : SpellNullWords(words & ~null_words_)) {
    Batch other{all.row_count()};
    for (Step column = 0; column < bound.stored.size(); ++column) {
      other.columns.push_back(all.Get(column).value());
    }
    for (const size_t column : bound.filtered) {
      Vector& cells = other.columns[column];
      const Vector is_word = TestText(OnlyCellsOf(Type::kUntyped, cells),
                                      [&](std::string_view text) { return text == word; });
      cells = NullWhere(cells, is_word);
    }
    Frame::Memory memory;
    const auto other_kept =
        Frame(bound.compiler.program(), other, memory).RowsWhere(bound.filter.value());
    if (!other_kept.ok() || !std::ranges::equal(*other_kept, kept)) {
      null_words_ |= NullWordsIn(word);
    }
  }
}

absl::StatusOr<std::vector<Input>> Tally::InputsOf(const Plan& plan, const Bound& bound,
                                                   Frame& rows) {
  std::vector<Input> inputs(plan.columns.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (plan.ReadsValues(i)) {
      TC_ASSIGN_OR_RETURN(inputs[i].values, rows.Get(bound.values[i]));
    }
    if (!plan.ReadsNumbers(i)) continue;
    // A column that is only counted is read too, since it may have been summed by mistake.
    const bool is_needed = question_.plan.ReadsNumbers(i);
    if (is_needed || column_facts_[i].has_numbers) {
      absl::StatusOr<Vector> numbers = rows.Get(bound.numbers[i]);
      if (numbers.ok()) {
        inputs[i].numbers = numbers->Flat();
        continue;
      }
      if (is_needed) return numbers.status();
      column_facts_[i].has_numbers = false;
    }
    inputs[i].numbers = Vector::Nulls(Type::kNumber, rows.row_count());
  }
  return inputs;
}

// Pauses wherever a preview of the table could have ended.
absl::Status Tally::AddWatched(std::span<const Input> inputs, Selection kept, size_t row_count) {
  Aggregation& aggregation = shares_[0].matched.value();
  size_t added = 0;
  const auto add_up_to = [&](size_t end) {
    const size_t start = std::exchange(added, end);
    std::vector<Input> parts(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (plan_.ReadsValues(i)) parts[i].values = inputs[i].values.Slice(start, end - start);
      if (plan_.ReadsNumbers(i)) parts[i].numbers = inputs[i].numbers.Slice(start, end - start);
    }
    const absl::Status status = aggregation.Add(parts, end - start);
    const std::optional<size_t> row = RowOf(status);
    return row ? AtRow(kept[start + *row], status) : status;
  };
  while (next_watched_size_ != FirstRowsWatch::kNever) {
    int64_t size = next_watched_size_;
    // As LIMIT does, a preview may count only the rows that the filter keeps.
    const int64_t wanted =
        FirstRowsWatch::NextPreview(rows_matched_ + static_cast<int64_t>(added)) - rows_matched_;
    if (wanted <= std::ssize(kept)) size = std::min(size, rows_read_ + kept[wanted - 1] + 1);
    if (size > rows_read_ + static_cast<int64_t>(row_count)) break;
    next_watched_size_ = FirstRowsWatch::kNever;
    TC_RETURN_IF_ERROR(add_up_to(std::ranges::lower_bound(kept, size - rows_read_) - kept.begin()));
    for (FirstRowsWatch& watch : watches_) {
      watch.Observe(aggregation, size, rows_matched_ + static_cast<int64_t>(added));
      next_watched_size_ = std::min(next_watched_size_, watch.NextSize(size));
    }
  }
  return add_up_to(kept.size());
}

absl::Status Tally::AddUnfiltered(const Bound& bound, Share& share, Frame& rows) {
  TC_ASSIGN_OR_RETURN(const std::vector<Input> inputs, InputsOf(question_.plan, bound, rows));
  if (!share.unfiltered) {
    TC_ASSIGN_OR_RETURN(share.unfiltered, Aggregation::Create(question_.plan, unfiltered_budget_));
  }
  return share.unfiltered->Add(inputs, rows.row_count());
}

// As in SQL, the rows that the filter drops need not be fit to aggregate.
void Tally::GiveUpUnfiltered(const absl::Status& status) {
  if (status.ok()) return;
  has_unfiltered_ = false;
  if (IsForLackOfMemory(status)) lacked_memory_ = true;
}

absl::Status Tally::MergeShares(std::optional<Aggregation> Share::* part, const Plan& plan,
                                Budget& budget) {
  std::optional<Aggregation>& total = shares_[0].*part;
  for (Share& share : std::span(shares_).subspan(1)) {
    std::optional<Aggregation> other = std::exchange(share.*part, std::nullopt);
    if (!total || (other && other->groups().size() > total->groups().size())) {
      std::swap(total, other);
    }
    if (total && other) TC_RETURN_IF_ERROR(total->Merge(*other));
  }
  bool mixes_moments = false;
  for (size_t column = 0; total && column < plan.columns.size(); ++column) {
    for (const KeyIndex* values : total->ValuesOf(column)) mixes_moments |= MixesMoments(*values);
  }
  if (total && !mixes_moments) return absl::OkStatus();
  const std::optional<Aggregation> mixed = std::exchange(total, std::nullopt);
  TC_ASSIGN_OR_RETURN(total, Aggregation::Create(plan, budget));
  const auto unify = [&](const KeyIndex& source, const Key& key) {
    return UnifyMoments(source, key, question_.reading.zone);
  };
  const Recode recode = unify;
  return mixed ? total->Merge(*mixed, &recode) : absl::OkStatus();
}

absl::Status Tally::Finish() {
  TC_RETURN_IF_ERROR(MergeShares(&Share::matched, plan_, budget_));
  if (question_.exchange != nullptr && question_.exchange->judges) {
    TC_RETURN_IF_ERROR(question_.exchange->Fill(shares_[0].matched.value()));
  }
  if (has_unfiltered_) {
    GiveUpUnfiltered(MergeShares(&Share::unfiltered, question_.plan, unfiltered_budget_));
  }
  if (rows_read_ > 0) filter_watch_.Finish();
  for (size_t column = 0; column < plan_.columns.size(); ++column) {
    for (const KeyIndex* values : matched().ValuesOf(column)) {
      using enum Key::Kind;
      if (Saw(column, Type::kUntyped) && values->Has(kText) &&
          (values->Has(kNumber) || values->Has(kBoolean))) {
        return Refusal(
            kAmbiguousInput, "",
            "the table mixes CSV, where 310 is text, with typed numbers or booleans as keys or "
            "distinct values; convert its files to one format");
      }
    }
  }
  return absl::OkStatus();
}

const Aggregation* Tally::unfiltered() const {
  return has_unfiltered_ ? &shares_[0].unfiltered.value() : nullptr;
}

Evidence Tally::EvidenceFor(uint32_t group, size_t measure_index) const {
  const Measure measure = question_.measures[measure_index];
  Evidence evidence{plan_, matched(), group, measure};
  if (measure.function != Function::kCountStar) {
    evidence.has_numbers = column_facts_[measure.column].has_numbers;
    evidence.has_single_floats = column_facts_[measure.column].has_single_floats;
  }
  if (const Aggregation* all = unfiltered()) {
    const uint32_t found = all->groups().Find(matched().groups().row(group));
    if (found != KeyIndex::kAbsent) evidence.unfiltered = all->Result(found, measure);
  }
  if (!watches_.empty()) evidence.first_rows = watches_[measure_index].match();
  return evidence;
}

}  // namespace tablecheck::audit
