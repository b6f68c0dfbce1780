#include "core/check/compare/sameness.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/compare/key_names.h"
#include "core/check/compare/stored_forms.h"
#include "core/check/parts/refusals.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::query {
namespace {

bool HasCellsOfValues(const Column& column) {
  return column.written.type <= Type::kMixed && !HasCells(column.type());
}

bool HasOffsetsAndClocks(const Column& column) {
  return column.type() == Type::kInstant &&
         (column.survey.Has(CellClass::kDate) || column.survey.Has(CellClass::kTimestamp));
}

// No cell shows by itself that it is an interval, so the other side has to.
bool MaySpellIntervals(const Column& column, const Column& other) {
  return column.written.type <= Type::kMixed && other.type() == Type::kInterval;
}

class Equator {
 public:
  Equator(const Column& claimed, const Column& computed, const Sameness& sameness, Job& job)
      : claimed_(claimed), computed_(computed), sameness_(sameness), job_(job) {}

  absl::StatusOr<Equated> Run() {
    const Type type = sameness_.is_diff ? TypeOfBoth() : computed_.type();
    if (HasCells(type)) return AsText();
    CellReading own{type, computed_.spelling.dates, sameness_.zone, sameness_.is_diff};
    CellReading theirs{type, claimed_.spelling.dates, sameness_.zone, sameness_.is_diff};
    absl::Status unread =
        IsMoment(type) ? ShareDateOrder(own.dates, theirs.dates) : absl::OkStatus();
    if (!sameness_.zone->is_named() &&
        (HasOffsetsAndClocks(computed_) || (sameness_.is_diff && HasOffsetsAndClocks(claimed_)))) {
      unread = Refusal(kAmbiguousInput, "",
                       "only some of its times have offsets; place the rest with", {{"time_zone"}});
    }
    if (!unread.ok()) return AsSpelt(unread);
    absl::StatusOr<Vector> values = ReadTableCells(computed_, own, job_);
    if (!values.ok()) return AsSpelt(values.status());
    Equated both{.computed = *std::move(values)};
    if (sameness_.is_diff) {
      values = ReadTableCells(claimed_, theirs, job_);
      if (!values.ok()) return AsSpelt(values.status());
      both.claimed.values = *std::move(values);
    } else {
      TC_ASSIGN_OR_RETURN(both.claimed,
                          ReadClaimedCells(claimed_, computed_, sameness_.is_key, theirs, job_));
    }
    return WithKeysNamed(std::move(both));
  }

 private:
  Type TypeOfBoth() const {
    const auto [lesser, greater] = std::minmax({claimed_.type(), computed_.type()});
    if (lesser == Type::kUntyped) return greater;
    if (MaySpellIntervals(claimed_, computed_) || MaySpellIntervals(computed_, claimed_)) {
      return Type::kInterval;
    }
    if (AreOtherCurrencies(claimed_.spelling.numbers.unit, computed_.spelling.numbers.unit)) {
      return Type::kText;
    }
    if (lesser == Type::kBoolean && (claimed_.are_truths || computed_.are_truths)) return greater;
    // A time that lost its offset is not the same time, unless a zone gives it back.
    const bool are_moments =
        IsMoment(lesser) && (greater != Type::kInstant || sameness_.zone->is_named());
    return lesser == greater || are_moments ? greater : Type::kText;
  }

  // A side that leaves the order of day and month open takes the other's.
  absl::Status ShareDateOrder(DateOrder& own, DateOrder& theirs) const {
    if (IsSettled(own) && IsSettled(theirs)) return absl::OkStatus();
    const auto spelling_of = [](const Column& column) {
      Spelling spelling = column.spelling;
      spelling.has_dates |= IsMoment(column.written.type);
      return spelling;
    };
    if (computed_.written.type > Type::kMixed && !sameness_.is_diff) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(const DateOrder order,
                        SharedOrder(spelling_of(computed_), spelling_of(claimed_)));
    own = theirs = order;
    return absl::OkStatus();
  }

  // Whether CSV on one side keeps the two from telling empty text from null.
  bool BlursEmptyText() const {
    if (!sameness_.is_diff && claimed_.empty_text == EmptyText::kNull) return true;
    return std::max(claimed_.empty_text, computed_.empty_text) == EmptyText::kNull;
  }

  absl::StatusOr<Equated> AsText() {
    const CellReading reading{.zone = sameness_.zone};
    Equated both;
    TC_ASSIGN_OR_RETURN(both.computed, ReadTableCells(computed_, reading, job_));
    TC_ASSIGN_OR_RETURN(both.claimed.values, ReadTableCells(claimed_, reading, job_));
    TC_RETURN_IF_ERROR(
        SpellAsStored(computed_, both.computed, claimed_.text_kind, both.claimed.values, job_));
    TC_RETURN_IF_ERROR(
        SpellAsStored(claimed_, both.claimed.values, computed_.text_kind, both.computed, job_));
    if (!BlursEmptyText()) return both;
    const Vector blurred = WithoutEmptyText(both.computed);
    both.claimed.values = WithoutEmptyText(both.claimed.values);
    const auto has_nulls = [](const Vector& values) { return AnyTrue(IsNull(values)); };
    ColumnSigns& signs = both.signs;
    if (sameness_.is_key && !sameness_.is_diff) {
      signs.has_null_key = has_nulls(both.computed);
      signs.has_empty_key = AnyTrue(TestText(both.computed, &std::string_view::empty));
    }
    if (signs.has_null_key && signs.has_empty_key && has_nulls(both.claimed.values)) {
      return Refusal(
          kAmbiguousInput, "",
          "two groups could both be written as \"\": that of null, and that of empty text; "
          "claim them in JSON Lines");
    }
    both.computed = blurred;
    return both;
  }

  // Cells that cannot be read are still the same as those that are spelt alike.
  absl::StatusOr<Equated> AsSpelt(const absl::Status& unread) {
    if (CauseOf(unread).empty() || IsForLackOfMemory(unread)) return unread;
    if (sameness_.whole != nullptr) {
      return CannotSplitColumn(computed_.name, "has cells that cannot be read as its type");
    }
    TC_ASSIGN_OR_RETURN(Equated both, AsText());
    // The query may have put words among the table's values.
    Survey shown;
    shown.Add(both.computed.Get<Cell>());
    if (!sameness_.is_diff && shown.type() == Type::kText) return both;
    TC_ASSIGN_OR_RETURN(bool is_plain, AreAllAmong(both.claimed.values, both.computed, job_));
    if (is_plain && sameness_.is_diff) {
      TC_ASSIGN_OR_RETURN(is_plain, AreAllAmong(both.computed, both.claimed.values, job_));
    }
    if (is_plain) return both;
    return WithParts(absl::Status(unread.code(), unread.message()), CauseOf(unread), PathOf(unread),
                     OptionsOf(unread));
  }

  absl::StatusOr<Equated> WithKeysNamed(Equated both) {
    const auto may_have_twins = [](const Column& column) {
      return HasCellsOfValues(column) && column.survey.has_text() && column.survey.may_have_twins();
    };
    const bool is_number = both.computed.type == Type::kNumber;
    const bool looks =
        sameness_.is_key
            ? may_have_twins(computed_) || (sameness_.is_diff && may_have_twins(claimed_))
            : is_number && may_have_twins(computed_) && may_have_twins(claimed_);
    if (sameness_.whole != nullptr) return InPart(std::move(both), looks);
    if (looks) {
      TC_ASSIGN_OR_RETURN(Equated texts, AsText());
      TC_ASSIGN_OR_RETURN(both.has_twins, NameTwins(both, sameness_, texts, job_));
      if (both.has_twins && (sameness_.is_key || sameness_.tells_twins)) return texts;
    }
    if (sameness_.is_key && is_number && !sameness_.is_diff) {
      TC_RETURN_IF_ERROR(NameInexactKeys(claimed_, sameness_.closeness, both, job_));
    }
    return both;
  }

  absl::StatusOr<Equated> InPart(Equated both, bool may_have_twins) {
    const WholeColumn& whole = *sameness_.whole;
    both.signs = {.may_have_twins = may_have_twins,
                  .computed_scale = both.computed.scale,
                  .claimed_scale = both.claimed.values.scale};
    if (!whole.has_twins) {
      both.signs.may_be_inexact_key = sameness_.is_key && both.computed.type == Type::kNumber &&
                                      !sameness_.is_diff &&
                                      MayHaveInexactKeys(claimed_, sameness_.closeness, both);
      return both;
    }
    if (may_have_twins && (sameness_.is_key || sameness_.tells_twins)) {
      TC_ASSIGN_OR_RETURN(Equated texts, AsText());
      if (!sameness_.is_key) return texts;
      TC_ASSIGN_OR_RETURN(texts.has_twins, NameTwins(both, sameness_, texts, job_));
      if (texts.has_twins) return texts;
    }
    TC_RETURN_IF_ERROR(RaiseScale(both.computed, whole.computed_scale));
    TC_RETURN_IF_ERROR(RaiseScale(both.claimed.values, whole.claimed_scale));
    return both;
  }

  absl::Status RaiseScale(Vector& values, int32_t scale) {
    if (scale <= values.scale) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(values, Charged(Rescaled(values, scale), job_.budget()));
    values.scale = scale;
    return absl::OkStatus();
  }

  const Column& claimed_;
  const Column& computed_;
  const Sameness& sameness_;
  Job& job_;
};

}  // namespace

void ColumnSigns::Merge(const ColumnSigns& other) {
  may_have_twins |= other.may_have_twins;
  may_be_inexact_key |= other.may_be_inexact_key;
  has_null_key |= other.has_null_key;
  has_empty_key |= other.has_empty_key;
  computed_scale = std::max(computed_scale, other.computed_scale);
  claimed_scale = std::max(claimed_scale, other.claimed_scale);
}

absl::StatusOr<Equated> Equate(const Column& claimed, const Column& computed,
                               const Sameness& sameness, Job& job) {
  return Equator(claimed, computed, sameness, job).Run();
}

}  // namespace tablecheck::query
