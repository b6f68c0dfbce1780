#include "core/check/compare/stored_forms.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/check/compare/key_names.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/wire/json_cells.h"
#include "core/wire/json_writer.h"

namespace tablecheck::query {
namespace {

// None for text that is to stay as it is.
using Respelling = std::optional<std::string>(std::string_view text);

std::optional<std::string> Unpadded(std::string_view text) {
  return std::string(text.substr(0, text.find_last_not_of(' ') + 1));
}

std::optional<std::string> AsUuid(std::string_view text) {
  static const auto& uuid = *new RE2("(?i)([0-9a-f]{4}-?){7}[0-9a-f]{4}");
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  if (!RE2::FullMatch(text, uuid)) return std::nullopt;
  std::string digits = absl::AsciiStrToLower(text);
  std::erase(digits, '-');
  for (const size_t place : {20, 16, 12, 8}) digits.insert(place, 1, '-');
  return digits;
}

simdjson::error_code PrintAsJsonb(ondemand::value value, int depth, std::string& out) {
  constexpr int64_t kMaxExponent = 400;  // Past any binary float's.
  if (depth > kMaxNesting) return simdjson::DEPTH_ERROR;
  std::vector<std::string> parts;
  if (value.raw_json_token().starts_with('[')) {
    for (auto element : value.get_array()) {
      SIMDJSON_TRY(element.error());
      SIMDJSON_TRY(PrintAsJsonb(element.value_unsafe(), depth + 1, parts.emplace_back()));
    }
    out = absl::StrCat("[", absl::StrJoin(parts, ", "), "]");
  } else if (value.raw_json_token().starts_with('{')) {
    // Shorter keys come first, and the last of a repeated key stands.
    std::map<std::pair<size_t, std::string_view>, std::string> members;
    for (auto member : value.get_object()) {
      std::string_view key;
      SIMDJSON_TRY(member.unescaped_key().get(key));
      SIMDJSON_TRY(
          PrintAsJsonb(member.value_unsafe().value(), depth + 1, members[{key.size(), key}]));
    }
    for (const auto& [key, text] : members) parts.push_back(JsonString(key.second) + ": " + text);
    out = absl::StrCat("{", absl::StrJoin(parts, ", "), "}");
  } else {
    JsonCellReader reader;
    Cell cell;
    SIMDJSON_TRY(reader.ReadCell(value, cell));
    if (cell.kind() == Cell::Kind::kNumeral) {
      const Numeral numeral = Numeral::Scan(cell.text()).value();
      if (std::abs(numeral.exponent) > kMaxExponent) return simdjson::NUMBER_ERROR;
      out = Decimal(numeral).Trimmed().ToString();
    } else if (cell.kind() == Cell::Kind::kText) {
      out = JsonString(cell.text());
    } else {
      out = cell.is_null() ? "null" : PrintCell(cell);
    }
  }
  return simdjson::SUCCESS;
}

std::optional<std::string> AsJsonb(std::string_view text) {
  // simdjson gives a scalar as a value only inside something.
  const simdjson::padded_string list(absl::StrCat("[", text, "]"));
  ondemand::parser parser;
  ondemand::document document;
  ondemand::value value;
  std::string printed;
  if (parser.iterate(list).get(document) != simdjson::SUCCESS ||
      document.get_value().get(value) != simdjson::SUCCESS ||
      PrintAsJsonb(value, 0, printed) != simdjson::SUCCESS || !document.at_end()) {
    return std::nullopt;
  }
  return printed.substr(1, printed.size() - 2);
}

absl::Status Respell(Vector& texts, Respelling respelling, Job& job) {
  const auto respell = [&](size_t start, size_t size) -> absl::StatusOr<Batch> {
    const auto store = std::make_shared<TextStore>();
    Buffer<Cell> cells(size);
    for (size_t row = 0; row < size; ++row) {
      cells[row] = texts.Get<Cell>()[start + row];
      if (!cells[row].has_text()) continue;
      if (std::optional<std::string> text = respelling(cells[row].text())) {
        cells[row] = Cell::Text(store->emplace_back(*std::move(text)));
      }
    }
    Vector respelt = Vector::OfCells(texts.type, cells);
    respelt.owner = store;
    return Batch{size, {std::move(respelt)}};
  };
  TC_ASSIGN_OR_RETURN(texts, BuildColumn(texts.type, texts.size(), respell, job));
  return absl::OkStatus();
}

// A query may put plain text among them, and then the order of its operands decides the type.
absl::Status CheckOnlyPadded(const Column& stored, const Vector& texts) {
  if (!AnyTrue(TestText(texts, [](std::string_view text) { return text.ends_with(' '); }))) {
    return absl::OkStatus();
  }
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("column ", Quote(stored.name),
                              " mixes char(n) with text that ends in a space, which may or may not "
                              "count; cast the char(n) to text"));
}

// Hex, base64 and escapes are all ASCII, and any of them may also be the bytes themselves.
absl::Status CheckNotEncoded(const Column& stored, const Vector& bytes, const Vector& other,
                             Job& job) {
  if (bytes.size() == 0) return absl::OkStatus();
  const Vector are_raw = TestText(other, [](std::string_view text) {
    return text.empty() || !std::ranges::all_of(text, absl::ascii_isascii);
  });
  TC_ASSIGN_OR_RETURN(const bool are_known, AreAllAmong(NullWhere(other, are_raw), bytes, job));
  if (are_known) return absl::OkStatus();
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("column ", Quote(stored.name),
                              " holds bytes on one side, and on the other text that may spell them "
                              "in hex, base64 or escapes; encode them alike in a view, or say"),
                 {{"ignore", stored.name}});
}

}  // namespace

absl::Status SpellAsStored(const Column& stored, Vector& own, TextKind other_kind, Vector& other,
                           Job& job) {
  // A number keeps its last zeros in jsonb, though they do not count.
  if (stored.text_kind == TextKind::kJsonb) TC_RETURN_IF_ERROR(Respell(own, AsJsonb, job));
  if (stored.text_kind == other_kind) return absl::OkStatus();
  switch (stored.text_kind) {
    case TextKind::kPadded:
      TC_RETURN_IF_ERROR(CheckOnlyPadded(stored, own));
      return Respell(other, Unpadded, job);
    case TextKind::kUuid:
      return Respell(other, AsUuid, job);
    case TextKind::kJsonb:
      return Respell(other, AsJsonb, job);
    case TextKind::kBytes:
      return CheckNotEncoded(stored, own, other, job);
    case TextKind::kPlain:
    case TextKind::kEnum:
    case TextKind::kCollated:
      break;
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
