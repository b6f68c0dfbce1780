#include "core/sql/terms/stored_text.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

absl::Status NotPlainText(const Traits& values) {
  const auto refuse = [&](std::string_view fault, const std::vector<Option>& options = {}) {
    return Refusal(kAmbiguousInput, "", absl::StrCat("column ", Quote(values.name), fault),
                   options);
  };
  const std::string cast = CastOf(values, "text");
  switch (values.text_kind) {
    case TextKind::kPlain:
      break;
    case TextKind::kPadded:
      return refuse(" is a char(n), and spaces at the end may or may not count here; write " +
                    cast);
    case TextKind::kUuid:
      return refuse(" holds UUIDs; write the other side in lower case with four dashes, or write " +
                    cast);
    case TextKind::kEnum:
      return refuse(
          " is an enum, whose order is not that of its letters; rank it with CASE, or write " +
          cast);
    case TextKind::kBytes:
      return refuse(" holds bytes, which are no text to its database; decode them in a view");
    case TextKind::kJsonb:
      return refuse(" is jsonb, which its database does not compare as text; write " + cast);
    case TextKind::kCollated:
      return refuse(
          " has a collation, by which its database takes some different texts for the same; "
          "to compare them as they are written, say",
          {{"text", "exact"}});
  }
  return absl::OkStatus();
}

// Whether padding can never decide a match.
bool EndsOpenly(Term pattern) {
  static const auto& ending = *new RE2(R"((?s)(.*[^ _%\\])?%+)", RE2::Latin1);
  return pattern->is_constant() && HasCells(pattern->type) && !pattern->is_null() &&
         RE2::FullMatch(pattern->text(), ending);
}

}  // namespace

absl::Status CheckHasOrder(const Traits& values) {
  return values.text_kind == TextKind::kEnum ? NotPlainText(values) : CheckHasEquality(values);
}

absl::Status CheckHasEquality(const Traits& values) {
  return values.text_kind >= TextKind::kJsonb ? NotPlainText(values) : absl::OkStatus();
}

Term BesideStoredText(Binding& binding, Term stored, Term other) {
  const TextKind kind = stored->text_kind;
  if (kind == TextKind::kPlain || kind == TextKind::kEnum || !HasCells(other->type) ||
      (kind == other->text_kind && CheckHasEquality(*stored).ok())) {
    return other;
  }
  const absl::Status refusal = NotPlainText(*stored);
  const std::string label = refusal.ToString();
  if (other->label == label) return other;
  const auto is_as_stored = [kind](std::string_view text) {
    static const auto& uuid = *new RE2("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    if (kind == TextKind::kUuid) return RE2::FullMatch(text, uuid);
    return kind == TextKind::kPadded && !text.ends_with(' ');
  };
  const auto check = [=](Arguments arguments) -> absl::StatusOr<Vector> {
    const Vector texts = arguments[0].Flat();
    for (size_t row = 0; row < texts.size(); ++row) {
      const Cell& cell = texts.Get<Cell>()[row];
      if (!texts.is_null(row) && !(cell.has_text() && is_as_stored(cell.text()))) return refusal;
    }
    return arguments[0];
  };
  if (other->is_constant() && check({&other->constant, 1}).ok()) return other;
  return binding.terms.Call(label, *other, {other}, check);
}

absl::Status CheckTextsOfCall(std::string_view function, std::span<const Term> arguments) {
  if (IsOneOf(function, "coalesce ifnull nullif greatest least")) return absl::OkStatus();
  const bool sees_padding =
      IsOneOf(function, "concat concat_ws octet_length similar ~ ~*") ||
      (IsOneOf(function, "like ilike") && (arguments.size() != 2 || !EndsOpenly(arguments[1])));
  for (const Term values : arguments) {
    if (values->text_kind == TextKind::kPadded ? sees_padding
                                               : values->text_kind >= TextKind::kBytes) {
      return NotPlainText(*values);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Term> AsWrittenText(Terms& terms, Term values) {
  const TextKind kind = values->text_kind;
  if (kind == TextKind::kPlain) return values;
  // A cast keeps a collation, and each database spells bytes in its own way.
  if (kind == TextKind::kBytes || kind == TextKind::kCollated) return NotPlainText(*values);
  return terms.Call("as written", {Type::kText, values->name}, {values},
                    [](Arguments texts) { return texts[0]; });
}

}  // namespace tablecheck
