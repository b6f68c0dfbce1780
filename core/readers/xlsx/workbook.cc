#include "core/readers/xlsx/workbook.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <set>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/error.h"
#include "core/readers/cell_names.h"
#include "core/readers/xlsx/xml_part.h"

namespace tablecheck {
namespace {

// Of the small parts, which are held in memory.
constexpr size_t kMaxHeldBytes = 8 << 20;
constexpr size_t kEntryBytes = 100;
constexpr size_t kMaxStyles = 1 << 20;

using Visit = absl::FunctionRef<size_t(std::string_view name, XmlAttributes attributes)>;

// `visit` gets each start tag, and says how many bytes it has kept of it.
absl::Status ForEachTag(const Archive& archive, const std::string& name, Visit visit) {
  class Tags final : public XmlPart {
   public:
    Tags(ByteSource bytes, Visit visit) : XmlPart(std::move(bytes)), visit_(visit) {}

   private:
    absl::Status Start(std::string_view name, XmlAttributes attributes) override {
      held_bytes_ += visit_(name, attributes);
      if (held_bytes_ <= kMaxHeldBytes) return absl::OkStatus();
      return Refusal(kLimitExceeded, "", "the workbook has too many sheets or formats");
    }

    Visit visit_;
    size_t held_bytes_ = 0;
  };
  TC_ASSIGN_OR_RETURN(ByteSource bytes, archive.OpenPart(name));
  return Tags(std::move(bytes), visit).ParseAll();
}

struct Link {
  std::string kind;  // Such as "worksheet".
  std::string part;
};

using Links = std::map<std::string, Link, std::less<>>;  // By their ids.

absl::StatusOr<Links> LinksOf(const Archive& archive, const std::filesystem::path& part,
                              bool is_needed = true) {
  const std::filesystem::path folder = part.parent_path();
  Links links;
  const auto add = [&](std::string_view name, XmlAttributes attributes) -> size_t {
    if (name != "Relationship") return 0;
    const std::string_view type = attributes["Type"];
    const std::string_view id = attributes["Id"];
    Link& link = links[std::string(id)];
    link = {std::string(type.substr(type.rfind('/') + 1)),
            (folder / absl::StrReplaceAll(attributes["Target"], {{"\\", "/"}}))
                .lexically_normal()
                .relative_path()
                .string()};
    return kEntryBytes + id.size() + link.kind.size() + link.part.size();
  };
  const std::string list = folder / "_rels" / (part.filename().string() + ".rels");
  if (is_needed || archive.Has(list)) TC_RETURN_IF_ERROR(ForEachTag(archive, list, add));
  return links;
}

std::string PartOfKind(const Links& links, std::string_view kind) {
  for (const auto& [id, link] : links) {
    if (link.kind == kind) return link.part;
  }
  return "";
}

// The formats that have a number and no code. Those from 27 on are East Asian and Thai.
Shown ShownByNumber(int id) {
  const auto is_in = [id](int first, int last) { return id >= first && id <= last; };
  if (id == 46 || id == 79) return Shown::kElapsed;
  if (is_in(18, 21) || is_in(32, 33) || id == 45 || id == 47 || is_in(75, 76) || id == 78 ||
      id == 80) {
    return Shown::kTime;
  }
  const bool is_date = is_in(14, 22) || is_in(27, 36) || is_in(50, 58) || is_in(71, 77) || id == 81;
  return is_date ? Shown::kDate : Shown::kNumber;
}

// By the first section that shows anything of a number.
Shown ShownByCode(std::string_view code) {
  std::string letters;
  for (size_t at = 0; at < code.size(); ++at) {
    if (code[at] == ';' && letters.find_first_of("0#?ydmhsg") != letters.npos) break;
    if (absl::StrContains("\\_*", code[at])) {
      ++at;
    } else if (code[at] == '"' || code[at] == '[') {
      const size_t end = std::min(code.find(code[at] == '[' ? ']' : '"', at + 1), code.size());

      if (code[at] == '[' && end > at + 1 && code.find_first_not_of("hmsHMS", at + 1) == end) {
        return Shown::kElapsed;
      }
      at = end;
    } else if (code[at] != ';') {
      letters += absl::ascii_tolower(code[at]);
    }
  }
  const auto has = [&](std::string_view some) {
    return letters.find_first_of(some) != letters.npos;
  };
  if (has("#?") || letters.starts_with('0') || absl::StrContains(letters, "general")) {
    return Shown::kNumber;
  }
  if (has("yd")) return Shown::kDate;
  if (has("hs")) return Shown::kTime;
  return has("m") ? Shown::kDate : Shown::kNumber;
}

absl::Status ReadStyles(const Archive& archive, const std::string& part, Workbook& book) {
  std::map<int, Shown> codes;
  std::vector<CellStyle> styles;
  std::string list;  // Other lists have the same tags.
  const auto add = [&](std::string_view name, XmlAttributes attributes) -> size_t {
    if (name == "numFmts" || name == "cellXfs" || name == "cellStyleXfs" || name == "dxfs") {
      list = name;
    }
    int id = 0;
    if (!absl::SimpleAtoi(attributes["numFmtId"], &id)) id = 0;
    if (name == "numFmt" && list == "numFmts") {
      codes[id] = ShownByCode(attributes["formatCode"]);
      return kEntryBytes + (book.format_codes[id] = attributes["formatCode"]).size();
    }
    if (int indent = 0; name == "alignment" && list == "cellXfs" && !styles.empty() &&
                        absl::SimpleAtoi(attributes["indent"], &indent)) {
      styles.back().indent = static_cast<uint8_t>(indent);
    }
    if (name != "xf" || list != "cellXfs") return 0;
    styles.push_back({.shown = codes.contains(id) ? codes[id] : ShownByNumber(id),
                      .format = static_cast<uint16_t>(id)});
    return kMaxHeldBytes / kMaxStyles;
  };
  TC_RETURN_IF_ERROR(ForEachTag(archive, part, add));
  if (!styles.empty()) book.styles = std::move(styles);
  return absl::OkStatus();
}

absl::StatusOr<size_t> ChooseSheet(std::span<const std::string> names, std::string_view wanted) {
  if (names.empty()) return BrokenWorkbook("it has no sheet");
  if (wanted.empty() && names.size() == 1) return 0;
  if (wanted.empty()) {
    return Refusal(
        kAmbiguousInput, "",
        absl::StrCat("it has the sheets ", ListNames(names), "; pick one as in ",
                     Quote("book.xlsx#" + names[0]), ", or in a stream with its file's sheet"));
  }
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) {
    found =
        std::ranges::find_if(names, [&](const auto& name) { return NamesAreAlike(name, wanted); });
  }
  if (found != names.end()) return found - names.begin();
  return Refusal(kUnknownTable, "",
                 absl::StrCat("there is no sheet ", Quote(wanted), "; it has ", ListNames(names)));
}

bool IsSet(std::string_view flag) { return flag == "1" || flag == "true"; }

absl::Status ReadTotalsRows(const Archive& archive, Workbook& book) {
  TC_ASSIGN_OR_RETURN(const Links links, LinksOf(archive, book.sheet_part, /*is_needed=*/false));
  const auto add = [&](std::string_view name, XmlAttributes attributes) -> size_t {
    if (name != "table" || !IsSet(attributes["totalsRowCount"])) return 0;
    if (const std::optional<CellRange> cells = CellRange::Parse(attributes["ref"])) {
      book.totals_rows.emplace(cells->last_row, cells->first_column);
    }
    return kEntryBytes;
  };
  std::set<std::string> parts;
  for (const auto& [id, link] : links) {
    if (link.kind != "table" || !parts.insert(link.part).second) continue;
    TC_RETURN_IF_ERROR(ForEachTag(archive, link.part, add));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Workbook> Workbook::Read(const Archive& archive,
                                        std::optional<std::string_view> sheet) {
  if (!archive.Has("_rels/.rels")) {
    return Refusal(kMalformedTable, "",
                   "this zip file is no xlsx workbook; unpack it, or save it as xlsx or CSV");
  }
  TC_ASSIGN_OR_RETURN(const Links top, LinksOf(archive, ""));
  const std::string main_part = PartOfKind(top, "officeDocument");
  TC_ASSIGN_OR_RETURN(const Links links, LinksOf(archive, main_part));

  Workbook book;
  std::vector<std::string>& names = book.sheet_names;
  std::vector<const Link*> sheets;
  const auto add = [&](std::string_view name, XmlAttributes attributes) -> size_t {
    if (name == "workbookPr") book.counts_from_1904 |= IsSet(attributes["date1904"]);
    if (name == "calcPr") book.awaits_calculation = IsSet(attributes["fullCalcOnLoad"]);
    const auto link = name == "sheet" ? links.find(attributes["id"]) : links.end();
    if (link == links.end() || link->second.kind != "worksheet") return 0;
    sheets.push_back(&link->second);
    book.is_sheet_hidden.push_back(absl::EndsWithIgnoreCase(attributes["state"], "hidden"));
    return kEntryBytes + names.emplace_back(attributes["name"]).size();
  };
  TC_RETURN_IF_ERROR(ForEachTag(archive, main_part, add));
  if (!sheet) return book;
  TC_ASSIGN_OR_RETURN(const size_t chosen, ChooseSheet(names, *sheet));
  book.sheet_name = names[chosen];
  book.sheet_part = sheets[chosen]->part;
  TC_RETURN_IF_ERROR(ReadTotalsRows(archive, book));
  book.strings_part = PartOfKind(links, "sharedStrings");
  if (const std::string styles = PartOfKind(links, "styles"); !styles.empty()) {
    TC_RETURN_IF_ERROR(ReadStyles(archive, styles, book));
  }
  return book;
}

}  // namespace tablecheck
