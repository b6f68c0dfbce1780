#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/error.h"
#include "core/readers/readers.h"
#include "core/readers/text_input.h"
#include "core/wire/json_cells.h"

namespace tablecheck {
namespace {

// Where one row's JSON stands in a piece.
struct Extent {
  size_t offset;
  size_t size;
};

class JsonBlock final : public Block {
 public:
  JsonBlock(Columns& columns, TextPiece piece, std::vector<Extent> rows)
      : columns_(columns), piece_(std::move(piece)), rows_(std::move(rows)) {}

  absl::Status Decode() override {
    const size_t bad_line = piece_.FindBadLine();
    ondemand::parser parser;
    for (const Extent& row : rows_) {
      if (row.offset + row.size > bad_line) break;
      if (const absl::Status status = DecodeRow(parser, row); !status.ok()) {
        return Within(piece_.Place(row.offset), status);
      }
      ++row_count;
    }
    return bad_line != std::string::npos ? piece_.NotText(bad_line) : absl::OkStatus();
  }

  std::string Place(size_t row) const override { return piece_.Place(rows_[row].offset); }

 private:
  absl::Status DecodeRow(ondemand::parser& parser, Extent row) {
    if (absl::StripLeadingAsciiWhitespace(
            std::string_view(piece_.text).substr(row.offset, row.size))
            .starts_with('[')) {
      return Refusal(
          kWrongType, "",
          "expected a row, as a JSON object; for one array of objects, use --format json");
    }
    ondemand::document document;
    ondemand::object object;
    simdjson::error_code error =
        parser.iterate(&piece_.text[row.offset], row.size, piece_.text.capacity() - row.offset)
            .get(document);
    if (error == simdjson::SUCCESS) error = document.get_object().get(object);
    if (error != simdjson::SUCCESS) return JsonRefusal(error, kRequest, "a row, as a JSON object");
    TC_RETURN_IF_ERROR(reader_.ReadRecord(object, kRequest));
    if (!document.at_end()) return JsonRefusal(simdjson::TRAILING_CONTENT, kRequest);
    return columns_.Pick(reader_.last_record(), positions_, cells);
  }

  Columns& columns_;
  TextPiece piece_;
  std::vector<Extent> rows_;
  JsonCellReader reader_{piece_.text.find('\\') != std::string::npos};
  std::vector<std::optional<size_t>> positions_;
};

class JsonLinesReader final : public TableReader {
 public:
  JsonLinesReader(TextInput input, Columns& columns)
      : input_(std::move(input)), columns_(columns) {}

  absl::StatusOr<std::unique_ptr<Block>> Next() override {
    TC_ASSIGN_OR_RETURN(TextPiece piece, input_.TakeRows(WholeLinesSize));
    if (piece.text.empty()) return nullptr;
    std::vector<Extent> rows;
    const std::string_view text = piece.text;
    const bool has_cr = text.find('\r') != std::string_view::npos;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(has_cr ? text.find_first_of("\r\n", start) : text.find('\n', start),
                     text.size());
      if (!absl::StripAsciiWhitespace(text.substr(start, end - start)).empty()) {
        rows.push_back({start, end - start});
      }
    }
    return std::make_unique<JsonBlock>(columns_, std::move(piece), std::move(rows));
  }

 private:
  TextInput input_;
  Columns& columns_;
};

// simdjson needs a whole document in memory, so this finds where the array's objects end and hands
// it one at a time.
class JsonArrayReader final : public TableReader {
 public:
  JsonArrayReader(TextInput input, Columns& columns)
      : input_(std::move(input)), columns_(columns) {}

  absl::StatusOr<std::unique_ptr<Block>> Next() override {
    TC_ASSIGN_OR_RETURN(TextPiece piece,
                        input_.TakeRows([&](std::string_view text) { return Frame(text); }));
    if (piece.text.empty()) return nullptr;
    if (is_stuck_) return Within(piece.Place(0), Unexpected());
    return std::make_unique<JsonBlock>(columns_, std::move(piece), std::exchange(rows_, {}));
  }

  absl::Status Finish() override {
    if (expecting_ == Expecting::kNothing) return absl::OkStatus();
    return Refusal(
        kMalformedJson, "",
        expecting_ == Expecting::kArray ? "the file is empty" : "the array is cut short");
  }

 private:
  enum class Expecting : uint8_t { kArray, kRowOrEnd, kRow, kCommaOrEnd, kNothing };

  // The size of the object that `text` starts with, or 0 if it does not end there.
  static size_t ObjectSize(std::string_view text) {
    size_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '"') {
        in_string = !in_string;
      } else if (in_string) {
        i += text[i] == '\\' ? 1 : 0;
      } else if (text[i] == '{') {
        ++depth;
      } else if (text[i] == '}' && --depth == 0) {
        return i + 1;
      }
    }
    return 0;
  }

  // Consumes what it can of `text`, and says how much that was.
  size_t Frame(std::string_view text) {
    using enum Expecting;
    for (size_t at = 0; at < text.size(); ++at) {
      const char byte = text[at];
      if (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t') {
        if (byte == '\r' && at + 1 == text.size()) return at;  // Keeps a CRLF in one piece.
      } else if (byte == '[' && expecting_ == kArray) {
        expecting_ = kRowOrEnd;
      } else if (byte == ',' && expecting_ == kCommaOrEnd) {
        expecting_ = kRow;
      } else if (byte == ']' && (expecting_ == kRowOrEnd || expecting_ == kCommaOrEnd)) {
        expecting_ = kNothing;
      } else if (byte == '{' && (expecting_ == kRowOrEnd || expecting_ == kRow)) {
        const size_t size = ObjectSize(text.substr(at));
        if (size == 0) return at;
        rows_.push_back({at, size});
        at += size - 1;
        expecting_ = kCommaOrEnd;
      } else {
        is_stuck_ = at == 0;  // The rows before a fault go first.
        return std::max<size_t>(at, 1);
      }
    }
    return text.size();
  }

  absl::Status Unexpected() const {
    switch (expecting_) {
      case Expecting::kArray:
        return Refusal(
            kMalformedJson, "",
            "expected an array of objects; for one object on each line, use --format jsonl");
      case Expecting::kNothing:
        return Refusal(kMalformedJson, "", "there is more text after the array");
      case Expecting::kCommaOrEnd:
        return Refusal(kMalformedJson, "", "expected a comma or the array's end");
      default:
        return Refusal(kMalformedJson, "", "expected a row, as a JSON object");
    }
  }

  TextInput input_;
  Columns& columns_;
  Expecting expecting_ = Expecting::kArray;
  std::vector<Extent> rows_;
  bool is_stuck_ = false;
};

}  // namespace

OpenedReader OpenJsonLines(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), context));
  return std::make_unique<JsonLinesReader>(std::move(input), context.columns);
}

OpenedReader OpenJsonArray(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), context));
  return std::make_unique<JsonArrayReader>(std::move(input), context.columns);
}

}  // namespace tablecheck
