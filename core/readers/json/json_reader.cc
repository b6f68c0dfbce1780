#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/error.h"
#include "core/readers/json/array_framer.h"
#include "core/readers/json/record_batcher.h"
#include "core/readers/readers.h"
#include "core/readers/text_input.h"
#include "core/wire/json_cells.h"

namespace tablecheck {
namespace {

// What a file's scanners share.
struct JsonFile {
  ReadContext context;
  TextInput input;
  std::optional<ArrayFramer> array;  // Unset for JSON Lines.
};

void AddFilledLines(std::string_view text, std::vector<std::string_view>& lines) {
  const bool has_cr = text.find('\r') != std::string_view::npos;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end =
        std::min(has_cr ? text.find_first_of("\r\n", start) : text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    if (!absl::StripAsciiWhitespace(line).empty()) lines.push_back(line);
  }
}

class JsonScanner final : public Scanner {
 public:
  explicit JsonScanner(JsonFile& file) : file_(file) {}

  absl::StatusOr<bool> Take() override {
    rows_.clear();
    const auto whole_size = [&](std::string_view text, bool /*is_end*/) {
      return file_.array ? file_.array->Frame(text, rows_) : WholeLinesSize(text);
    };
    TC_ASSIGN_OR_RETURN(piece_, file_.input.TakeRows(whole_size, buffer_));
    if (file_.array) TC_RETURN_IF_ERROR(Within(piece_.Place(0), file_.array->CheckIsNotStuck()));
    return !piece_.text.empty();
  }

  absl::Status Scan(BatchSink sink) override {
    if (!file_.array) AddFilledLines(piece_.text, rows_);
    const size_t bad_line = piece_.FindBadLine();
    while (!rows_.empty() && OffsetOf(rows_.back()) + rows_.back().size() > bad_line) {
      rows_.pop_back();
    }
    JsonCellReader cells(piece_.text.find('\\') != std::string_view::npos);
    RecordBatcher batcher(file_.context, sink);
    const absl::Status status = batcher.Finish(AddRows(cells, batcher));
    if (const std::optional<size_t> row = RowOf(status)) {
      return Within(piece_.Place(OffsetOf(rows_[*row])), status);
    }
    TC_RETURN_IF_ERROR(status);
    return bad_line != std::string_view::npos ? piece_.NotText(bad_line) : absl::OkStatus();
  }

 private:
  size_t OffsetOf(std::string_view row) const { return row.data() - piece_.text.data(); }

  absl::Status AddRows(JsonCellReader& cells, RecordBatcher& batcher) {
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (absl::Status status = Parse(rows_[row], cells); !status.ok()) {
        return AtRow(row, std::move(status));
      }
      TC_RETURN_IF_ERROR(batcher.Add(cells.last_record()));
    }
    return absl::OkStatus();
  }

  absl::Status Parse(std::string_view row, JsonCellReader& cells) {
    if (absl::StripLeadingAsciiWhitespace(row).starts_with('[')) {
      return Refusal(kWrongType, "",
                     "expected a row, as a JSON object; for one array of objects, use",
                     {{"format", "json"}});
    }
    ondemand::document document;
    ondemand::object object;
    simdjson::error_code error =
        parser_.iterate(row, row.size() + TextInput::kPaddingBytes).get(document);
    if (error == simdjson::SUCCESS) error = document.get_object().get(object);
    if (error != simdjson::SUCCESS) return JsonRefusal(error, kRequest, "a row, as a JSON object");
    TC_RETURN_IF_ERROR(cells.ReadRecord(object, kRequest));
    return document.at_end() ? absl::OkStatus() : JsonRefusal(simdjson::TRAILING_CONTENT, kRequest);
  }

  JsonFile& file_;
  std::string buffer_;
  TextPiece piece_;
  std::vector<std::string_view> rows_;  // In the piece.
  ondemand::parser parser_;
};

class JsonReader final : public TableReader {
 public:
  explicit JsonReader(JsonFile file) : file_(std::move(file)) {}

  std::vector<Type> types() const override { return RecordBatcher::TypesOf(file_.context.columns); }
  std::unique_ptr<Scanner> NewScanner() override { return std::make_unique<JsonScanner>(file_); }
  absl::Status Finish() override {
    return file_.array ? file_.array->CheckIsComplete() : absl::OkStatus();
  }

 private:
  JsonFile file_;
};

}  // namespace

OpenedReader OpenJsonLines(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), context));
  return std::make_unique<JsonReader>(JsonFile{context, std::move(input)});
}

OpenedReader OpenJsonArray(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), context));
  return std::make_unique<JsonReader>(JsonFile{context, std::move(input), ArrayFramer()});
}

}  // namespace tablecheck
