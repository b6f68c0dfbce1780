#include "client/cli/lines.h"

#include <limits>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck::cli {

bool ForEachLine(std::istream& input, size_t max_line_bytes, LineSink sink) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(max_line_bytes + 1);
  for (int64_t number = 1; input.peek() != EOF; ++number) {
    input.getline(buffer.get(), static_cast<std::streamsize>(max_line_bytes) + 1);
    if (input.bad()) break;
    if (input.fail()) {
      input.clear();
      input.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      const std::string limit = absl::StrCat("a line may be at most ", max_line_bytes, " bytes");
      if (!sink(number, Refusal(kInputTooLarge, "", limit))) break;
      continue;
    }
    std::string_view text(buffer.get(), input.gcount() - (input.eof() ? 0 : 1));
    // Files that were joined together have a byte order mark on more lines than the first.
    absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
    if (text.find_first_not_of(" \t\r") != std::string_view::npos && !sink(number, text)) break;
  }
  return !input.bad();
}

}  // namespace tablecheck::cli
