#include "core/engine/readings.h"

namespace tablecheck {

using Kind = Key::Kind;

std::optional<Key> ReadKey(Kind kind, std::string_view text, NumberFormat format, const Zone& zone,
                           TextStore& store, DateOrder order) {
  if (kind == Kind::kText) return Key::Text(text);
  if (kind == Kind::kBoolean) {
    const std::optional<bool> truth = ScanBoolean(text);
    return truth ? std::optional(Key::Boolean(*truth)) : std::nullopt;
  }
  if (kind == Kind::kNumber) {
    if (const auto usual = format.takes_plain() ? ScanShortDecimal(text) : std::nullopt) {
      return Key::Number(*usual);
    }
    if (!IsMeantAsNumber(text) || !Respell(text, format)) return std::nullopt;
    absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(text), format);
    if (!number.ok()) return std::nullopt;
    return Key::Number({std::move(number->value)}, store);
  }
  const std::optional<Moment> moment =
      kind == Kind::kTime ? ScanTimeOfDay(text) : ScanMoment(text, order);
  if (!moment || kind == Kind::kNull) return std::nullopt;
  const int64_t seconds = kind == Kind::kInstant ? zone.ToInstant(*moment) : zone.ToClock(*moment);
  if (kind == Kind::kDate && (seconds % kSecondsPerDay != 0 || moment->nanoseconds != 0)) {
    return std::nullopt;
  }
  return Key::Temporal(kind, seconds, moment->nanoseconds);
}

}  // namespace tablecheck
