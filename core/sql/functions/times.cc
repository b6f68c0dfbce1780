// The functions of dates and times.
#include "core/engine/functions/times.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/casts.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

using enum Type;

absl::StatusOr<Field> FieldOf(const FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view name, call.FixedText(0));
  const std::optional<Field> field = FieldNamed(name);
  if (field && (call.name != "date_trunc" || *field < Field::kEpoch)) return *field;
  return call.terms.place.Unsupported("the field " + Quote(name));
}

absl::StatusOr<Zone> ZoneOf(const FunctionCall& call, size_t argument) {
  TC_ASSIGN_OR_RETURN(const std::string_view name, call.FixedText(argument));
  // PostgreSQL takes CET for a fixed offset, where IANA's zone has summer time.
  const bool is_utc = absl::EqualsIgnoreCase(name, "UTC") || absl::EqualsIgnoreCase(name, "GMT");
  if (!is_utc && !absl::StrContains(name, '/')) {
    return call.terms.place.Unsupported(
        absl::StrCat("the zone ", Quote(name), ", unlike 'Europe/Paris',"));
  }
  absl::StatusOr<Zone> zone = Zone::Named(is_utc ? "UTC" : name);
  TC_RETURN_IF_ERROR(call.terms.place.Locate(zone.status()));
  return !is_utc && call.binding.Varies(Variation::Kind::kTimeZoneIgnored) ? Zone::Named("UTC")
                                                                           : zone;
}

// Cells as moments, with their offsets if they have any.
Bound AsTemporal(Binding& binding, Term values) {
  if (!HasCells(values->type)) return values;
  Type type = kTimestamp;
  if (IsUntyped(values)) {
    TC_ASSIGN_OR_RETURN(type, binding.types.OrderedTypeOf(*values));
  } else if (values->is_constant() && !values->is_null()) {
    if (ScanMoment(values->text()).value_or(Moment()).offset_seconds) type = kInstant;
  }
  return As(binding, values, type == kTime || type == kInstant ? type : kTimestamp);
}

}  // namespace
bool StandsForInstants(Binding& binding, Term values) {
  if (values->is_literal) return true;
  if (values->label.starts_with("date_trunc")) values = values->arguments[0];
  if (values->label.starts_with("moments")) values = values->arguments[0];
  return (IsUntyped(values) ? binding.types.TypeOf(*values) : values->type) == kDate;
}

Bound AsClock(Binding& binding, Term values, bool may_be_time) {
  if (may_be_time && IsUntyped(values)) {
    TC_ASSIGN_OR_RETURN(const Type type, binding.types.TypeForArithmetic(*values));
    if (type == kTime) return As(binding, values, kTime);
  }
  if (values->type == kDate || (values->type == kTime && may_be_time)) return values;
  return As(binding, values, kTimestamp);
}

Bound BindClock(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  if (!binding.now) {
    return terms.place.Refuse(kMissingField, "the query reads the clock; say what time it is with",
                              {{"now"}});
  }
  const Term now =
      terms.Number(binding.now->At(binding.reading.zone.ToInstant(*binding.now)), kInstant);
  if (name == "now" || name == "current_timestamp") return now;
  const Term clock =
      terms.Number(binding.now->At(binding.reading.zone.ToClock(*binding.now)), kTimestamp);
  if (name == "localtimestamp") return clock;
  return As(binding, clock, name == "localtime" ? kTime : kDate);
}

Bound BindDate(FunctionCall& call) { return Cast(call.binding, call.arguments[0], "date", {}); }

Bound BindExtract(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const Field field, FieldOf(call));
  Term values = call.arguments[1];
  if (values->type == kInterval) {
    if (!Extract(field, Interval())) return call.WrongTypes();
  } else {
    TC_ASSIGN_OR_RETURN(values, field == Field::kEpoch
                                    ? AsTemporal(call.binding, values)
                                    : AsClock(call.binding, values, IsOfTime(field)));
  }
  if (field == Field::kEpoch && values->type == kTimestamp && IsInZone(call.binding, values)) {
    values = As(call.binding, values, kInstant);
  }
  const bool has_fraction = field == Field::kSecond || field == Field::kEpoch;
  return call.terms.Call(absl::StrCat("extract ", field),
                         {kNumber, "", has_fraction ? std::nullopt : std::optional(0)}, {values},
                         [field](Arguments arguments) { return ExtractField(arguments, field); });
}

Bound BindTruncate(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  TC_ASSIGN_OR_RETURN(const Field field, FieldOf(call));
  const bool has_zone = arguments.size() > 2;
  TC_ASSIGN_OR_RETURN(const Zone zone, has_zone ? ZoneOf(call, 2) : binding.reading.zone);
  Term values = arguments[1];
  // A named zone's clock repeats an hour, which only instants tell apart.
  const bool needs_instants =
      has_zone || (zone.is_named() && HasCells(values->type) && IsOfTime(field));
  if (needs_instants) {
    values = As(binding, values, kInstant);
  } else if (!IsMoment(values->type) || values->own_clock != nullptr) {
    values = As(binding, values, kTimestamp);
  }
  const std::string label =
      field == Field::kDay ? "date_trunc day" : absl::StrCat("date_trunc ", field);
  return terms.Call(absl::StrCat(label, has_zone ? arguments[2]->text() : ""),
                    {std::max(values->type, kTimestamp)}, {values},
                    [=](Arguments moments) { return TruncateTo(moments, field, zone); });
}

Bound BindAge(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  if (arguments.size() == 1) {
    TC_ASSIGN_OR_RETURN(const Term today, BindFunction(binding, "current_date", {}));
    arguments.insert(arguments.begin(), today);
  }
  for (Term& argument : arguments) argument = As(binding, argument, kTimestamp);
  return terms.Call("age", {kInterval}, arguments, AgeOf);
}

// It counts the starts of that field between the two, but whole weeks.
Bound BindDateDifference(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const Field field, FieldOf(call));
  // In the order of Field. Each is the number of the one that has `a`.
  constexpr auto kCounts = std::to_array<const char*>(
      {"div(year(a), 100)", "div(year(a), 10)", "year(a)", "year(a) * 4 + quarter(a)",
       "year(a) * 12 + month(a)", "floor(b / 86400)", "floor(b / 86400)", "floor(b / 3600)",
       "floor(b / 60)", "floor(b)"});
  if (field >= Field::kEpoch) {
    return call.terms.place.Unsupported("the field " + Quote(call.arguments[0]->text()));
  }
  std::vector<Term> counts;
  for (const Term end : std::span(call.arguments).subspan(1)) {
    TC_ASSIGN_OR_RETURN(const Term clocks, IsOfTime(field)
                                               ? AsTemporal(call.binding, end)
                                               : AsClock(call.binding, end, /*may_be_time=*/false));
    if (!IsTemporal(clocks->type)) return call.WrongTypes();
    TC_ASSIGN_OR_RETURN(counts.emplace_back(),
                        call.binding.Expand(kCounts[static_cast<size_t>(field)],
                                            {clocks, call.terms.Retyped(clocks, kNumber)}));
  }
  return call.binding.Expand(field == Field::kWeek ? "div(b - a, 7)" : "b - a", counts);
}

Bound BindBin(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  const Term width = As(binding, arguments[0], kInterval);
  if (!width->is_constant() || width->is_null()) {
    return terms.place.Unsupported("a width that is not a fixed interval");
  }
  const Interval interval = Row{{&width->constant, 1}}.interval(0);
  const bool is_of_months = interval.months != 0;
  if (interval.span() <= 0 ||
      (is_of_months && (name == "date_bin" || arguments.size() > 2 ||
                        interval.span() != Interval{interval.months}.span()))) {
    return terms.place.Unsupported(
        "this width, unlike a positive one of days and time, or of months alone with no origin,");
  }
  if (arguments.size() == 2) {
    arguments.push_back(
        terms.Text(is_of_months ? "2000-01-01" : "2000-01-03", /*is_literal=*/true));
  }
  if (arguments[2]->type == kInterval) return call.WrongTypes();
  TC_ASSIGN_OR_RETURN(const Term moments, AsTemporal(binding, arguments[1]));
  if (!IsMoment(moments->type)) return call.WrongTypes();
  // Engines cut instants into buckets on different clocks.
  if (moments->type == kInstant && name == "time_bucket" && binding.reading.zone.is_named()) {
    return terms.place.Unsupported("time_bucket of instants in a named zone, unlike date_bin,");
  }
  const Type type = std::max(moments->type, kTimestamp);
  Bound starts = Term();
  if (is_of_months) {
    starts = binding.Expand(
        "TIMESTAMP '2000-01-01' + floor((year(a) * 12 + month(a) - 24001) / b) * b * INTERVAL '1 "
        "month'",
        {moments, terms.Whole(interval.months)});
  } else {
    starts = binding.Expand(
        "b + floor((a - b) / c) * c",
        {terms.Retyped(moments, kNumber), terms.Retyped(As(binding, arguments[2], type), kNumber),
         terms.Number(Decimal::OfUnits(interval.span(), kNanosecondPlaces).Trimmed())});
  }
  TC_RETURN_IF_ERROR(starts.status());
  const Term binned = terms.Retyped(*starts, type);
  const Type own = KnownTypeOf(binding, arguments[1]);
  return name == "time_bucket" && (own == kDate || own == kUntyped) ? As(binding, binned, kDate)
                                                                    : binned;
}

Bound BindTimeZone(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const Zone zone, ZoneOf(call, 0));
  TC_ASSIGN_OR_RETURN(Term values, AsTemporal(call.binding, call.arguments[1]));
  const std::string label = absl::StrCat("at ", call.arguments[0]->text());
  if (values->type == kTimestamp && !StandsForInstants(call.binding, call.arguments[1])) {
    return call.terms.Call(label, {kInstant}, {values},
                           [zone](Arguments clocks) { return ToInstants(clocks[0], zone); });
  }
  return call.terms.Call(
      label, {.type = kTimestamp, .is_foreign_clock = true}, {As(call.binding, values, kInstant)},
      [zone](Arguments instants) { return OnClock(instants, kTimestamp, zone); });
}

}  // namespace tablecheck
