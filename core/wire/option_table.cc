#include "core/wire/option_table.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace tablecheck {
namespace {

using enum OptionSpec::Group;

constexpr auto kOptions = std::to_array<OptionSpec>({
    {"dialect", kMeaning, "NAME", "The SQL's engine: postgres, duckdb or sqlite",
     "The SQL then has that engine's meaning, such as its order of nulls and its integer "
     "division."},
    {"round", kCloseness, "RULE", "Claims are rounded: half-up, half-even or down",
     "Set this if they are. A claim then holds if it is the exact value rounded this way, to as "
     "many places as it was written with. half_up is the usual way; down cuts toward zero. If "
     "absent, a claim must equal the exact value."},
    {"places", kCloseness, "N", "The decimal places that claims were rounded to, however written",
     "It needs round, and lets 250.4 mean 250.40.", std::pair(-1000, 1000)},
    {"tolerance", kCloseness, "R", "The relative error to accept, such as 1e-9",
     "Set this if claimed values were computed in binary floats. A claim then holds if it is "
     "within this many times the exact value's size of the exact value, or within this much of an "
     "exact 0. With round, it holds if some value that close rounds to it. From 0 to below 1."},
    {"strict", kCloseness, "", "Give no verdict if there is a warning"},
    {"ignore", kCloseness, "COLUMN", "A claimed column to leave unchecked",
     "Any other with numbers in it must be one of the result's.", std::pair(0, 256)},
    {"max_discrepancies", kReply, "N", "How many discrepancies to list (20); all are counted", "",
     std::pair(0, 10'000)},
    {"null_tokens", kReading, "TOKEN", "Text that stands for null, such as NA",
     "An empty CSV field always does, and so does NA or its like among numbers or dates.",
     std::pair(0, 64), "--null"},
    {"no_null_tokens", kReading, "TOKEN", "Text that is a value, though it looks like null",
     "Among numbers, - is then 0.", std::pair(0, 64), "--no-null"},
    {"text", kReading, "RULE", "exact, or tidy: outer spaces and Unicode forms do not count"},
    {"decimal_comma", kReading, "", "Numbers are written like 12,5"},
    {"thousands", kReading, "", "Numbers may be written like 1,234.5"},
    {"delimiter", kLayout, "CHARACTER", "Between CSV fields: one character, or tab",
     "If absent, the header decides among comma, semicolon, tab and bar."},
    {"encoding", kLayout, "NAME", "The encoding of text files, such as windows-1252 (UTF-8)",
     "Not for inline tables."},
    {"time_zone", kReading, "NAME", "The zone of times that have none, such as Europe/London (UTC)",
     "If absent, text with an offset keeps its own clock until it meets another offset."},
    {"total_row", kLayout, "CHOICE", "skip or keep rows that look like totals"},
    {"date_order", kReading, "ORDER", "mdy or dmy, for dates like 01/02/2025",
     "If absent, their column must tell."},
    {"header_line", kLayout, "N", "The line or row that has the columns' names; 0 for none",
     "With none, they are column1, column2 and so on.", std::pair(0, 10'000)},
    {"unit_lines", kLayout, "N", "How many lines to drop under the header", "", std::pair(0, 50)},
    {"footer_lines", kLayout, "N", "How many lines to drop at the end", "", std::pair(0, 10'000)},
    {"short_rows", kLayout, "", "A row may lack its last fields, which are then null"},
    {"quotes", kLayout, "RULE", "How CSV escapes a quote: double or backslash; or none"},
    {"trust_files", kReading, "", "A table's files may be copies, or lack columns",
     "What one lacks is null, and all spell dates and numbers as any of them shows."},
});

}  // namespace

std::string OptionSpec::flag() const {
  return own_flag.empty() ? "--" + absl::StrReplaceAll(field, {{"_", "-"}}) : std::string(own_flag);
}

std::span<const OptionSpec> AllOptions() { return kOptions; }

const OptionSpec* FindOption(std::string_view field) {
  const auto* const found = std::ranges::find(kOptions, field, &OptionSpec::field);
  return found != kOptions.end() ? found : nullptr;
}

absl::Status CheckOptionRanges(const google::protobuf::Message& message, const RequestPath& path) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  reflection.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    const OptionSpec* const option = FindOption(field->name());
    if (option == nullptr || !option->range) continue;
    const auto [least, most] = *option->range;
    if (field->is_repeated()) {
      TC_RETURN_IF_ERROR(CheckCount(reflection.FieldSize(message, field), least, most,
                                    path.Member(option->field)));
    } else if (field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_INT32) {
      const int value = reflection.GetInt32(message, field);
      if (value >= least && value <= most) continue;
      return Refusal(kInvalidValue, path.Member(option->field).ToPointer(),
                     absl::StrCat("expected ", least, " to ", most));
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> WordsOf(const google::protobuf::EnumDescriptor& type, char separator) {
  const size_t prefix = type.value(0)->name().rfind('_') + 1;
  std::vector<std::string> words;
  for (int i = 1; i < type.value_count(); ++i) {
    std::string& word =
        words.emplace_back(absl::AsciiStrToLower(type.value(i)->name().substr(prefix)));
    std::ranges::replace(word, '_', separator);
  }
  return words;
}

}  // namespace tablecheck
