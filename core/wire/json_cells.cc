#include "core/wire/json_cells.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/base/work.h"
#include "core/values/numeral.h"

namespace tablecheck {
namespace {

constexpr int64_t kRecordsBetweenPolls = 4096;

inline bool IsJsonSpace(char byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

inline std::string_view TrimToken(std::string_view token) {
  while (!token.empty() && IsJsonSpace(token.back())) {
    token.remove_suffix(1);
  }
  return token;
}

simdjson::error_code ReadUnquoted(std::string_view token, Cell& cell) {
  if (const auto number = ScanShortDecimal(token); number && number->scale == 0) {
    cell = Cell::Number(number->units);
  } else if (token == "null") {
    cell = Cell();
  } else if (token == "true" || token == "false") {
    cell = Cell::Boolean(token == "true");
  } else if (const auto numeral = Numeral::Scan(token); numeral && numeral->IsJson()) {
    cell = Cell::Numeral(token);
  } else {
    return simdjson::NUMBER_ERROR;
  }
  return simdjson::SUCCESS;
}

std::string_view Explain(simdjson::error_code error) {
  switch (error) {
    case simdjson::EMPTY:
      return "the input is empty";
    case simdjson::UTF8_ERROR:
      return "the text is not UTF-8";
    case simdjson::STRING_ERROR:
      return "a string has a bad escape or a lone surrogate";
    case simdjson::UNESCAPED_CHARS:
      return "a string has a raw control character, such as a tab or a line break";
    case simdjson::UNCLOSED_STRING:
      return "a string is never closed";
    case simdjson::NUMBER_ERROR:
      return "expected a JSON value; NaN, Infinity, single quotes and bare words are not JSON";
    case simdjson::TRAILING_CONTENT:
      return "there is more text after the JSON value";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "the JSON is cut short, or has text after its end";
    default:
      return "a comma, colon, bracket, brace or quoted key is missing or misplaced";
  }
}

}  // namespace

absl::Status JsonRefusal(simdjson::error_code error, const RequestPath& path,
                         std::string_view expected) {
  if (error == simdjson::DEPTH_ERROR) {
    return Refusal(kLimitExceeded, path.ToPointer(),
                   absl::StrCat("values may be nested at most ", kMaxNesting, " deep"));
  }
  if (!expected.empty() &&
      (error == simdjson::INCORRECT_TYPE || error == simdjson::SCALAR_DOCUMENT_AS_VALUE)) {
    return Refusal(kWrongType, path.ToPointer(), absl::StrCat("expected ", expected));
  }
  return Refusal(kMalformedJson, path.ToPointer(), Explain(error));
}

// An allocation for each would take ten times the bytes of a short text.
std::string_view JsonCellReader::Keep(std::string_view unescaped) {
  constexpr size_t kBlockBytes = 240;
  if (unescaped_.empty() ||
      unescaped_.front().capacity() - unescaped_.front().size() < unescaped.size()) {
    unescaped_.emplace_front().reserve(std::max(unescaped.size(), kBlockBytes));
  }
  const std::string& block = unescaped_.front().append(unescaped);
  return std::string_view(block).substr(block.size() - unescaped.size());
}

simdjson::error_code JsonCellReader::ReadCell(ondemand::value value, Cell& cell, int depth) {
  const std::string_view token = TrimToken(value.raw_json_token());
  if (token.empty()) return simdjson::TAPE_ERROR;
  if (token[0] == '[' || token[0] == '{') {
    cell = Cell::Nested();
    return ReadNested(value, depth + 1);
  }
  if (token[0] != '"') return ReadUnquoted(token, cell);
  std::string_view text = token.substr(1, token.size() - 2);
  if (IsEscaped(text)) {
    SIMDJSON_TRY(value.get_string().get(text));
    text = Keep(text);
  } else {
    // A string left unread would be taken for a key if a colon followed it.
    SIMDJSON_TRY(value.get_raw_json_string().error());
  }
  cell = Cell::Text(text);
  return simdjson::SUCCESS;
}

// ReadCell for a cell that is null so far, with the commonest cases first and in line.
[[gnu::always_inline]] inline simdjson::error_code JsonCellReader::ReadUsualCell(
    ondemand::value& value, Cell& cell) {
  const std::string_view token = TrimToken(value.raw_json_token());
  if (token.starts_with('"')) {
    if (IsEscaped(token)) return ReadCell(value, cell);
    cell = Cell::Text({token.data() + 1, token.size() - 2});
    return value.get_raw_json_string().error();
  }
  if (token == "null") return simdjson::SUCCESS;
  const std::optional<ShortDecimal> number = ScanShortDecimal(token);
  if (!number || number->scale != 0) return ReadCell(value, cell);
  cell = Cell::Number(number->units);
  return simdjson::SUCCESS;
}

simdjson::error_code JsonCellReader::ReadName(ondemand::field& field, std::string_view& name) {
  name = field.escaped_key();
  if (IsEscaped(name)) {
    SIMDJSON_TRY(field.unescaped_key().get(name));
    name = Keep(name);
  }
  return simdjson::SUCCESS;
}

simdjson::error_code JsonCellReader::ReadNested(ondemand::value value, int depth) {
  if (depth > kMaxNesting) return simdjson::DEPTH_ERROR;
  Cell ignored;
  if (value.raw_json_token().starts_with('[')) {
    for (auto element : value.get_array()) {
      SIMDJSON_TRY(element.error());
      SIMDJSON_TRY(ReadCell(element.value_unsafe(), ignored, depth));
    }
    return simdjson::SUCCESS;
  }
  for (auto member : value.get_object()) {
    SIMDJSON_TRY(member.error());
    std::string_view name;
    SIMDJSON_TRY(ReadName(member.value_unsafe(), name));
    SIMDJSON_TRY(ReadCell(member.value_unsafe().value(), ignored, depth));
  }
  return simdjson::SUCCESS;
}

absl::Status JsonCellReader::StartRun(size_t width, const RequestPath& path) {
  names_.resize(width);
  spellings_.resize(width);
  absl::flat_hash_set<std::string_view> seen(width);
  for (const std::string_view name : names_) {
    if (!seen.insert(name).second) {
      return Refusal(kDuplicateKey, path.Member(name).ToPointer(),
                     absl::StrCat(Quote(name), " appears twice in one object"));
    }
  }
  names_of_runs_.insert(names_of_runs_.end(), names_.begin(), names_.end());
  runs_.push_back({width, 0});
  return absl::OkStatus();
}

JsonCellReader::Spelling::Spelling(std::string_view escaped_name) {
  const size_t size = escaped_name.size() + 1;
  if (size > sizeof(Bytes)) return;
  mask_ = ~Bytes{0} >> (8 * (sizeof(Bytes) - size));
  bytes_ = 0;
  std::memcpy(&bytes_, escaped_name.data(), size);
}

inline bool JsonCellReader::Spelling::Starts(const char* padded_text) const {
  static_assert(sizeof(Bytes) <= simdjson::SIMDJSON_PADDING);
  Bytes start = 0;
  std::memcpy(&start, padded_text, sizeof(start));
  return (start & mask_) == bytes_;
}

[[gnu::always_inline]] inline absl::Status JsonCellReader::LearnName(ondemand::field& field,
                                                                     size_t position,
                                                                     const RequestPath& path) {
  const Spelling spelling(field.escaped_key());
  std::string_view name;
  if (const auto error = ReadName(field, name)) return JsonRefusal(error, path);
  if (position == names_.size()) {
    if (position == kMaxRecordWidth) return TooManyFields(kMaxLargeInputBytes);
    names_.emplace_back();
    spellings_.emplace_back();
    same_names_ = false;
  }
  same_names_ = same_names_ && names_[position] == name;
  names_[position] = name;
  spellings_[position] = spelling;
  return absl::OkStatus();
}

// In line, simdjson's iterators stay in registers.
[[gnu::always_inline]] inline absl::Status JsonCellReader::AddRecord(ondemand::object& object,
                                                                     const RequestPath& path) {
  same_names_ = !runs_.empty();
  size_t count = 0;
  for (auto member : object) {
    if (member.error()) [[unlikely]] {
      return JsonRefusal(member.error(), path);
    }
    ondemand::field& field = member.value_unsafe();
    if (count == spellings_.size() || !spellings_[count].Starts(field.key().raw())) [[unlikely]] {
      TC_RETURN_IF_ERROR(LearnName(field, count, path));
    }
    if (const auto error = ReadUsualCell(field.value(), cells_.emplace_back())) [[unlikely]] {
      return JsonRefusal(error, path.Member(names_[count]));
    }
    ++count;
  }
  same_names_ = same_names_ && count == names_.size();
  if (!same_names_) TC_RETURN_IF_ERROR(StartRun(count, path));
  ++runs_.back().record_count;
  ++record_count_;
  return absl::OkStatus();
}

absl::Status JsonCellReader::ReadRecord(ondemand::object& object, const RequestPath& path) {
  return AddRecord(object, path);
}

absl::Status JsonCellReader::ReadRecords(ondemand::value array, const RequestPath& path) {
  for (auto element : array.get_array()) {
    const RequestPath row_path = path.Element(record_count_);
    if (element.error()) return JsonRefusal(element.error(), row_path);
    if (!next_row_fault_.ok()) continue;
    if ((record_count_ + 1) % kRecordsBetweenPolls == 0) TC_RETURN_IF_ERROR(Work::Check());
    ondemand::object row;
    const auto error = element.value_unsafe().get_object().get(row);
    const absl::Status status =
        error ? JsonRefusal(error, row_path, "a row, as an object") : AddRecord(row, row_path);
    if (status.ok()) [[likely]] {
      continue;
    }
    // After any other, simdjson cannot go on.
    if (CauseOf(status) != kWrongType.word && CauseOf(status) != kDuplicateKey.word) return status;
    next_row_fault_ = status;
  }
  return absl::OkStatus();
}

absl::Status JsonCellReader::Replay(RecordSink sink) const {
  const std::string_view* names = names_of_runs_.data();
  const Cell* cells = cells_.data();
  for (const Run& run : runs_) {
    for (size_t i = 0; i < run.record_count; ++i, cells += run.width) {
      TC_RETURN_IF_ERROR(sink({{names, run.width}, {cells, run.width}, i > 0}));
    }
    names += run.width;
  }
  return next_row_fault_;
}

}  // namespace tablecheck
