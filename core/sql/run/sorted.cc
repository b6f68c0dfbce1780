// The part of Runner that sorts rows, for windows, limits and the result.
#include <algorithm>

#include <atomic>
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/logic.h"
#include "core/engine/key_table.h"
#include "core/engine/numbers.h"
#include "core/sql/run/inner_join.h"
#include "core/sql/run/runner.h"
#include "core/sql/terms/text_doubts.h"

namespace tablecheck {
namespace {

// Drops the rows whose first sort key is behind that of `count` rows that one thread has seen.
class Contenders {
 public:
  Contenders(size_t count, Direction direction, Type type)
      : count_(count), direction_(direction), best_(Vector::Nulls(type, 0)) {}

  absl::StatusOr<Buffer<uint32_t>> Among(const Vector& keys, Job& job) {
    Buffer<uint32_t> rows = NotBehind(keys);
    if (rows.empty()) return rows;
    const Vector all = Concatenate({{best_, keys.Gather(rows)}}, keys.type);
    const SortKey key{all, direction_};
    TC_ASSIGN_OR_RETURN(const Order order, Order::Of({&key, 1}, all.size(), job));
    best_ = all.Gather(order.rows.all().first(std::min(count_, all.size())));
    return NotBehind(keys);
  }

 private:
  Buffer<uint32_t> NotBehind(const Vector& keys) const {
    if (best_.size() < count_ || best_.is_null(count_ - 1)) return RowRange(0, keys.size());
    const Vector keeps = Compare(keys, direction_.is_descending ? kAtLeast : kAtMost,
                                 best_.Gather({{static_cast<uint32_t>(count_ - 1)}}));
    return TrueRows(direction_.has_nulls_first ? Or({{keeps, IsNull(keys)}}) : keeps);
  }

  size_t count_;
  Direction direction_;
  Vector best_;
};

// The same within each run of neighbours from one partition, as a join gives a row's pairs.
absl::StatusOr<Buffer<uint32_t>> ContendersInRuns(const Batch& batch,
                                                  std::span<const size_t> partition,
                                                  const SortKey& key, size_t count, Job& job) {
  const size_t size = batch.row_count;
  if (size <= count) return RowRange(0, size);
  Flags goes_on(size - 1, 1);
  for (const size_t position : partition) {
    const Vector values = batch.columns[position].Flat();
    TC_ASSIGN_OR_RETURN(const Vector are_same,
                        AreSame(values.Slice(0, size - 1), values.Slice(1, size - 1)));
    std::ranges::transform(goes_on, are_same.Get<uint8_t>(), goes_on.data(), std::bit_and());
  }
  TC_ASSIGN_OR_RETURN(const Array<uint64_t> codes, SortCodes(key, job));
  Flags is_kept(size, 1);
  std::vector<uint64_t> best(count);
  for (size_t start = 0, end = 0; start < size; start = end) {
    end = std::find(goes_on.begin() + start, goes_on.end(), 0) - goes_on.begin() + 1;
    if (end - start <= count) continue;
    std::ranges::partial_sort_copy(codes.all().subspan(start, end - start), best);
    for (size_t row = start; row < end; ++row) is_kept[row] = codes[row] <= best.back() ? 1 : 0;
  }
  return TrueRows({Type::kBoolean, is_kept});
}

absl::StatusOr<Vector> IdsOf(std::span<const Vector> columns, size_t row_count, Job& job) {
  KeyTable keys(columns.size(), job.budget());
  TC_ASSIGN_OR_RETURN(Vector numbers,
                      Charged({Type::kNumber, Buffer<int64_t>(row_count)}, job.budget()));
  Buffer<uint32_t> ids(kBatchRows);
  const Table table{row_count, {columns.begin(), columns.end()}};
  for (size_t start = 0; start < row_count; start += kBatchRows) {
    const size_t size = std::min(kBatchRows, row_count - start);
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(keys.Intern(table.Slice(start, size).columns, size, ids.data()));
    std::copy_n(ids.data(), size, std::get<Buffer<int64_t>>(numbers.values).data() + start);
  }
  return numbers;
}

// Whether all of the texts are values, and those are not in the order of `rows`.
bool HasOtherOrderByValue(const Vector& texts, Selection rows, bool is_descending) {
  bool is_other = false;
  for (size_t start = 0; start + 1 < rows.size(); start += kBatchRows - 1) {
    const Vector some =
        texts.Gather(rows.subspan(start, std::min(kBatchRows, rows.size() - start)));
    const Vector numbers = ToNumbersOrNulls(some);
    if (AnyTrue(Disagree(IsNull(some), IsNull(numbers)))) return false;
    const size_t size = some.size() - 1;
    is_other |= AnyTrue(
        Compare(numbers.Slice(0, size), is_descending ? kLess : kGreater, numbers.Slice(1, size)));
  }
  return is_other;
}

std::string OpenChoice(const Place& place) {
  return absl::StrCat(
      "At ", place.Describe(),
      ", rows that differ tie in the order, and SQL allows any of them; add to the ORDER BY.");
}

}  // namespace

struct Runner::Sorted {
  // The rows that a cut keeps of one partition, and the same widened to whole ties.
  struct Kept {
    size_t first_tied = 0;
    size_t start = 0;
    size_t end = 0;
    size_t end_of_tied = 0;
  };

  size_t StartOfTie(size_t position) const {
    while (position > 0 && order.shared_keys[position] >= key_count) --position;
    return position;
  }
  Selection between(size_t start, size_t end) const {
    return order.rows.all().subspan(start, end - start);
  }

  Kept Apply(const Cut& cut, size_t start, size_t end) const {
    start += std::min(cut.offset, end - start);
    end = start + std::min(cut.count.value_or(SIZE_MAX), end - start);
    if (start == end) return {start, start, start, start};
    const size_t end_of_tied = order.EndOfTie(end - 1, key_count);
    return {StartOfTie(start), start, cut.with_ties ? end_of_tied : end, end_of_tied};
  }
  // Whether it matters, to the first `width` columns, which of the tied rows are kept at each end.
  bool IsOpenAtStart(const Kept& kept, size_t width) const {
    return kept.first_tied < kept.start &&
           !AreAlike(std::span(table.columns).first(width),
                     between(kept.first_tied, order.EndOfTie(kept.start, key_count)));
  }
  bool IsOpenAtEnd(const Kept& kept, size_t width) const {
    return kept.end < kept.end_of_tied &&
           !AreAlike(std::span(table.columns).first(width),
                     between(StartOfTie(kept.end), kept.end_of_tied));
  }

  // For the limit of all rows.
  void WatchNulls(const Node& limit, const Kept& kept, Notes& notes) const {
    if (limit.order.empty() || !limit.keys.empty() || kept.start == kept.end ||
        !limit.order[0].direction.has_unasked_nulls_first ||
        !first_keys.is_null(order.rows[kept.start])) {
      return;
    }
    if (has_dropped_rows ||
        (kept.end < table.row_count && !first_keys.is_null(order.rows[table.row_count - 1]))) {
      notes.Add(limit.place.Warn(
          kNullRanksFirst,
          absl::StrCat("The limit keeps a row only because its sort key is null, which ",
                       limit.order[0].direction.is_descending ? "DESC" : "ASC",
                       " puts first; say NULLS LAST or NULLS FIRST.")));
    }
  }

  Table table;
  Order order;
  size_t partition_key_count = 0;
  size_t key_count = 0;
  Vector first_keys;
  bool has_dropped_rows = false;
};

absl::StatusOr<Runner::Sorted> Runner::Sort(const Node& node, std::span<const Term> values) {
  std::vector<Term> all(values.begin(), values.end());
  const auto position_of = [&](Term term) {
    if (std::ranges::count(all, term) == 0) all.push_back(term);
    return std::ranges::find(all, term) - all.begin();
  };
  std::vector<size_t> partition;
  std::vector<size_t> order;
  partition.reserve(node.keys.size());
  for (const Definition& key : node.keys) partition.push_back(position_of(key.value));
  order.reserve(node.order.size());
  for (const SortTerm& item : node.order) order.push_back(position_of(item.value));

  std::vector<Contenders> contenders;
  const size_t wanted = node.cut.offset + node.cut.count.value_or(0);
  const bool drops_rows = node.cut.count > 0 && wanted < kBatchRows && !order.empty() &&
                          all[order[0]]->type >= Type::kNumber;
  if (drops_rows && partition.empty()) {
    contenders.assign(job_.threads(), {wanted, node.order[0].direction, all[order[0]]->type});
  }
  TableBuilder builder(TypesOf(all), job_);
  std::atomic<bool> has_dropped_rows = false;
  const Sink add = [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
    if (!drops_rows) return builder.Add(thread, piece, batch);
    const SortKey key{batch.columns[order[0]].Flat(), node.order[0].direction};
    TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> rows,
                        partition.empty() ? contenders[thread].Among(key.values, job_)
                                          : ContendersInRuns(batch, partition, key, wanted, job_));
    if (rows.size() < batch.row_count) has_dropped_rows = true;
    return rows.empty() ? absl::OkStatus() : builder.Add(thread, piece, batch.Gather(rows));
  };
  const Node& input = *node.inputs[0];
  const bool limits_pairs = node.kind == Node::Kind::kLimit && !partition.empty() &&
                            input.kind == Node::Kind::kInnerJoin && !stores_.contains(&input);
  TC_RETURN_IF_ERROR(limits_pairs
                         ? InnerJoin(*this, input, &node).Run(Filtered(input.columns, {}, all, add))
                         : Stream(input, all, add));
  TC_ASSIGN_OR_RETURN(Table table, std::move(builder).Finish());

  std::vector<SortKey> keys;
  if (!partition.empty()) {
    std::vector<Vector> columns;
    columns.reserve(partition.size());
    for (const size_t position : partition) columns.push_back(table.columns[position]);
    TC_ASSIGN_OR_RETURN(keys.emplace_back().values, IdsOf(columns, table.row_count, job_));
  }
  for (size_t i = 0; i < order.size(); ++i) {
    keys.push_back({table.columns[order[i]], node.order[i].direction});
  }
  TC_ASSIGN_OR_RETURN(Order sorted, Order::Of(keys, table.row_count, job_));
  const Vector first_keys = order.empty() ? Vector() : table.columns[order[0]];
  if (first_keys.type == Type::kText && partition.empty() && is_watchful() &&
      all[order[0]]->kind == Scalar::Kind::kColumn &&
      HasOtherOrderByValue(first_keys, sorted.rows.all(), node.order[0].direction.is_descending)) {
    binding_.notes.Add(node.place.Warn(kComparedAsText, OrderedAsText(all[order[0]]->name)));
  }
  table.columns.resize(values.size());
  return Sorted{std::move(table), std::move(sorted), keys.size() - order.size(),
                keys.size(),      first_keys,        has_dropped_rows};
}

absl::Status Runner::RunWindow(const Node& node, const Sink& sink) {
  std::vector<Term> values = ValuesOf(node);
  for (const Definition& call : node.definitions) {
    for (const Term edge : call.edges) {
      if (edge != nullptr && std::ranges::count(values, edge) == 0) values.push_back(edge);
    }
  }
  TC_ASSIGN_OR_RETURN(const Sorted sorted, Sort(node, values));
  const size_t row_count = sorted.table.row_count;
  const size_t passed_count = node.columns.size() - node.definitions.size();
  const auto in_order = [&](const Vector& column) {
    return Charged(column.Gather(sorted.order.rows.all()), job_.budget());
  };
  std::map<std::pair<Term, bool>, Array<uint32_t>> edges;
  Table results{row_count};
  size_t choice_count = 0;
  for (size_t i = passed_count; const Definition& call : node.definitions) {
    Window window{sorted.order, sorted.partition_key_count, sorted.key_count};
    for (const bool is_end : {false, true}) {
      const std::pair edge(call.edges[is_end ? 1 : 0], is_end);
      if (edge.first == nullptr) continue;
      if (!edges.contains(edge)) {
        TC_ASSIGN_OR_RETURN(const Vector keys, in_order(sorted.first_keys));
        TC_ASSIGN_OR_RETURN(
            const Vector bounds,
            in_order(sorted.table.columns[std::ranges::find(values, edge.first) - values.begin()]));
        absl::StatusOr<Array<uint32_t>> found =
            window.EdgesAt({keys, node.order[0].direction}, bounds, is_end, job_);
        TC_RETURN_IF_ERROR(node.place.Locate(found.status()));
        edges.emplace(edge, *std::move(found));
      }
      window.edges[is_end ? 1 : 0] = edges.at(edge).all();
    }
    const auto place = [&](size_t count) { return call.percentile.value().PlaceAmong(count); };
    TC_ASSIGN_OR_RETURN(const Vector input, in_order(sorted.table.columns[i++]));
    TC_ASSIGN_OR_RETURN(Vector result,
                        window.Compute(call.window_function, call.frame, input, place, job_));
    result.type = call.column->type;
    TC_ASSIGN_OR_RETURN(results.columns.emplace_back(), Charged(std::move(result), job_.budget()));
    choice_count += DependsOnTies(call.window_function, call.frame) ? 1 : 0;
  }
  const size_t rows_used = choice_count == 1 ? node.rows_used : SIZE_MAX;
  for (size_t start = 0, end = 0, partition = 0;
       node.chooses && choice_count > 0 && start < row_count; start = end) {
    if (sorted.order.shared_keys[start] < sorted.partition_key_count) partition = start;
    end = sorted.order.EndOfTie(start, sorted.key_count);
    if (end - start > 1 && start - partition < rows_used &&
        !AreAlike(sorted.table.columns, sorted.between(start, end))) {
      binding_.open_choices.Add(OpenChoice(node.place));
      break;
    }
  }
  Table passed = sorted.table;
  passed.columns.resize(passed_count);
  const auto rows_at = [&](size_t start, size_t size) {
    Batch batch = passed.Gather(sorted.between(start, start + size));
    std::ranges::move(results.Slice(start, size).columns, std::back_inserter(batch.columns));
    return batch;
  };
  return Emit(row_count, rows_at, sink);
}

absl::Status Runner::RunLimit(const Node& node, const Sink& sink) {
  TC_ASSIGN_OR_RETURN(const Sorted sorted, Sort(node, node.columns));
  const size_t width = node.columns.size();
  Array<uint32_t> rows(job_.budget());
  bool is_open = false;
  for (size_t start = 0, end = 0; start < sorted.table.row_count; start = end) {
    end = sorted.order.EndOfTie(start, sorted.partition_key_count);
    const Sorted::Kept kept = sorted.Apply(node.cut, start, end);
    sorted.WatchNulls(node, kept, binding_.notes);
    is_open = is_open || (node.chooses &&
                          (sorted.IsOpenAtStart(kept, width) || sorted.IsOpenAtEnd(kept, width)));
    TC_RETURN_IF_ERROR(rows.Reserve(rows.size() + kept.end - kept.start));
    for (const uint32_t row : sorted.between(kept.start, kept.end)) rows.Append(row);
  }
  if (is_open) {
    binding_.open_choices.Add(OpenChoice(node.place));
    binding_.notes.Add(node.place.Warn(kTieAtLimit, OpenChoice(node.place)));
  }
  return Emit(
      rows.size(),
      [&](size_t start, size_t size) {
        return sorted.table.Gather(rows.all().subspan(start, size));
      },
      sink);
}

absl::StatusOr<Result> Runner::RunQuery(const Node& root, std::span<const Term> values,
                                        size_t shown_count) {
  Result result{.is_ordered = !root.order.empty()};
  if (!result.is_ordered && root.cut.keeps_all()) {
    TC_ASSIGN_OR_RETURN(result.rows, Hold(*root.inputs[0], values));
    result.count = result.rows.row_count;
  } else {
    TC_ASSIGN_OR_RETURN(const Sorted sorted, Sort(root, values));
    const Sorted::Kept kept = sorted.Apply(root.cut, 0, sorted.table.row_count);
    sorted.WatchNulls(root, kept, binding_.notes);
    if (sorted.IsOpenAtEnd(kept, shown_count)) {
      binding_.notes.Add(root.place.Warn(
          kTieAtLimit, absl::StrCat(kept.end_of_tied - kept.end, " more ",
                                    kept.end_of_tied - kept.end == 1 ? "row ties" : "rows tie",
                                    " with the last one that the limit keeps, so the query has "
                                    "more than one right result.")));
    }
    TC_ASSIGN_OR_RETURN(
        result.rows,
        SelectRows(sorted.table, sorted.between(kept.first_tied, kept.end_of_tied), job_.budget()));
    result.first = kept.start - kept.first_tied;
    result.count = kept.end - kept.start;
    result.ranks = Buffer<uint32_t>(result.rows.row_count, 0);
    for (size_t row = 1; row < result.ranks.size(); ++row) {
      result.ranks[row] =
          result.ranks[row - 1] +
          (sorted.order.shared_keys[kept.first_tied + row] < sorted.key_count ? 1 : 0);
    }
  }
  FinishWatching();
  return result;
}

}  // namespace tablecheck
