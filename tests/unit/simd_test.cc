// Each instruction set that this processor has, against plain loops.
#include <gtest/gtest.h>

#include <random>

#include "core/base/simd.h"
// It must come second.
#include <hwy/targets.h>

#include "absl/strings/ascii.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/text_input.h"
#include "core/values/numeral.h"
#include "core/values/uniform_numbers.h"

namespace tablecheck {
namespace {

class OnEachTarget : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::string TextOf(std::string_view letters, size_t size) {
    std::string text(size, ' ');
    for (char& letter : text) letter = letters[random_() % letters.size()];
    return text;
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(Simd, OnEachTarget,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

TEST_P(OnEachTarget, ReadsNumbersAsOneIsRead) {
  int read_count = 0;
  for (int i = 0; i < 200'000; ++i) {
    const std::string text = TextOf(i % 8 == 0 ? "09-./:+ \xB0" : "00123456789-..", random_() % 10);
    const std::optional<ShortDecimal> number = ScanShortDecimal(text);
    const size_t scale = number && i % 3 != 0 ? number->scale : random_() % 8;
    const bool is_uniform = number && std::cmp_equal(number->scale, scale) && text.size() <= 8 &&
                            (number->units != 0 || text[0] != '-');
    std::vector<Cell> cells(1 + random_() % 130);
    const size_t place = random_() % cells.size();
    cells[place] = Cell::Text(text);
    std::vector<int64_t> units(cells.size(), 7);
    ASSERT_EQ(ScanUniformNumbers(cells, scale, units.data()), is_uniform)
        << text << " at " << scale;
    ASSERT_EQ(ScanUniformNumbers(cells, scale, nullptr), is_uniform) << text;
    if (!number || !is_uniform) continue;
    std::vector<int64_t> expected(cells.size());
    expected[place] = number->units;
    ASSERT_EQ(units, expected) << text;
    ++read_count;
  }
  EXPECT_GT(read_count, 20'000);
}

TEST_P(OnEachTarget, SplitsFieldsAsTheyWereWritten) {
  for (int i = 0; i < 2000; ++i) {
    std::vector<std::string> fields;
    std::string text;
    const size_t row_count = random_() % 30;
    while (fields.size() < 3 * row_count) {
      const bool is_quoted = random_() % 3 == 0;
      fields.push_back(is_quoted ? TextOf("a,\"\r\n", random_() % 40)
                                 : "a" + TextOf("a\" ", random_() % 9));
      if (is_quoted) text += '"';
      for (const char letter : fields.back()) {
        text.append(is_quoted && letter == '"' ? 2 : 1, letter);
      }
      if (is_quoted) text += '"';
      text += fields.size() % 3 != 0 ? "," : std::array{"\n", "\r\n", "\r"}[random_() % 3];
    }
    CsvTokenizer tokens(',');
    tokens.Split(text);
    ASSERT_EQ(tokens.row_count(), row_count);
    ASSERT_EQ(tokens.stray_quote(), std::nullopt);
    for (size_t field = 0; field < fields.size(); ++field) {
      ASSERT_EQ(tokens.Value(field), fields[field]);
    }
  }
}

TEST_P(OnEachTarget, FindsLineEndsAndTotals) {
  for (int i = 0; i < 3000; ++i) {
    std::string text = TextOf("\r\ntToOaAlL", random_() % 400);
    text.insert(random_() % (text.size() + 1), i % 2 == 0 ? "ToTal" : "");
    int64_t count = 0;
    for (size_t at = 0; at < text.size(); ++at) {
      count += text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n') ? 1 : 0;
    }
    ASSERT_EQ(CountLineEnds(text), count);
    const size_t from = random_() % (text.size() + 1);
    ASSERT_EQ(FindTotalWord(text, from),
              std::min(absl::AsciiStrToLower(text).find("total", from), text.size()));
  }
}

}  // namespace
}  // namespace tablecheck
