#include "client/checks/check_file.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/checks/yaml.h"
#include "core/base/names.h"
#include "core/tables/table_file.h"
#include "core/wire/option_table.h"

namespace tablecheck::cli {
namespace {

using Field = google::protobuf::FieldDescriptor;

constexpr size_t kMaxChecks = 10'000;
constexpr size_t kMaxTables = 1'000;

// `keys`, and then the question's fields that `message` has too.
std::vector<std::string> KeysWithFieldsOf(const google::protobuf::Descriptor& message,
                                          std::vector<std::string> keys) {
  for (int i = 0; i < message.field_count(); ++i) {
    const std::string name(message.field(i)->name());
    // A file's own options stand beside its path.
    const Field* const field = v1::QueryQuestion::descriptor()->FindFieldByName(name);
    if (field != nullptr && field->message_type() == nullptr) keys.push_back(name);
  }
  return keys;
}

class CheckFileReader {
 public:
  explicit CheckFileReader(const std::string& path) : path_(path) {}

  absl::StatusOr<CheckFile> Read(const YamlNode& root) const {
    if (root.kind != Kind::kMap) {
      return Refuse(kWrongType, root, "expected a map with version, tables and checks");
    }
    // A later version's keys should not be what is complained of.
    const std::optional<Entry> version = Find(root, "version");
    if (!version) return Refuse(kMissingField, root, "the file needs the line `version: 1`");
    if (version->value.text != "1") {
      return Expected(kInvalidValue, *version, "1, the only version that this program reads");
    }
    TC_RETURN_IF_ERROR(
        CheckKeys(root, {"version", "report", "database", "tables", "views", "checks", "ignore"}));
    CheckFile file;
    if (const std::optional<Entry> database = Find(root, "database")) {
      TC_ASSIGN_OR_RETURN(file.database, ReadPath(*database));
    }
    if (const std::optional<Entry> tables = Find(root, "tables")) {
      TC_ASSIGN_OR_RETURN(file.tables, ReadTables(*tables));
    }
    TC_RETURN_IF_ERROR(ReadReport(root, file));
    const std::optional<Entry> checks = Find(root, "checks");
    if (checks && checks->value.kind != Kind::kList && checks->value.kind != Kind::kNothing) {
      return Expected(kWrongType, *checks, "a list");
    }
    if (!checks || checks->value.items.empty()) {
      if (file.report || !file.of_report.ignore().empty()) return file;
      return Refuse(kMissingField, checks ? checks->key : root, "the file has no checks");
    }
    if (checks->value.items.size() > kMaxChecks) {
      return Expected(kLimitExceeded, *checks, absl::StrCat("at most ", kMaxChecks));
    }
    for (const YamlNode* check : checks->value.items) {
      if (Find(*check, "quote") || Find(*check, "range")) {
        TC_RETURN_IF_ERROR(ReadReportCheck(*check, *file.of_report.add_checks()));
      } else {
        TC_ASSIGN_OR_RETURN(file.checks.emplace_back(), ReadCheck({checks->key, *check}));
      }
    }
    return file;
  }

 private:
  using Kind = YamlNode::Kind;
  struct Entry {
    const YamlNode& key;
    const YamlNode& value;
  };

  static std::optional<Entry> Find(const YamlNode& map, std::string_view key) {
    for (size_t i = 0; i < map.keys.size(); ++i) {
      if (map.keys[i]->text == key) return Entry{*map.keys[i], *map.items[i]};
    }
    return std::nullopt;
  }

  static std::vector<const YamlNode*> OneOrMany(const YamlNode& node) {
    return node.kind == Kind::kList ? node.items : std::vector{&node};
  }

  absl::Status Refuse(RefusalCause cause, const YamlNode& node, std::string_view detail) const {
    return RefusalAtLine(cause, path_, node.line, detail);
  }

  absl::Status Expected(RefusalCause cause, const Entry& entry, std::string_view wanted) const {
    const Kind kind = entry.value.kind;
    std::string found = kind == Kind::kScalar ? Quote(ShownPath(entry.value.text)) : "nothing";
    if (kind == Kind::kList) found = absl::StrCat("a list of ", entry.value.items.size());
    if (kind == Kind::kMap) found = "a map";
    // Where nothing was written, the line is that of whatever follows.
    return Refuse(cause, kind == Kind::kNothing ? entry.key : entry.value,
                  absl::StrCat(Printable(Shorten(entry.key.text, 60)), ": expected ", wanted,
                               ", but found ", found));
  }

  absl::Status CheckKeys(const YamlNode& map, const std::vector<std::string>& known) const {
    for (const YamlNode* key : map.keys) {
      if (std::ranges::find(known, key->text) != known.end()) continue;
      const std::string advice = AdviceOnNearName(key->text, known)
                                     .value_or("the keys here are " + absl::StrJoin(known, ", "));
      return Refuse(kUnknownField, *key,
                    absl::StrCat("unknown key ", Quote(key->text), "; ", advice));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> ReadText(const Entry& entry) const {
    if (entry.value.kind != Kind::kScalar) return Expected(kWrongType, entry, "text");
    return entry.value.text;
  }

  absl::StatusOr<int> ReadChoice(const Entry& entry, const std::vector<std::string>& words) const {
    const auto found = std::ranges::find(
        words, absl::StrReplaceAll(absl::AsciiStrToLower(entry.value.text), {{"_", "-"}}));
    if (found != words.end()) return static_cast<int>(found - words.begin());
    return Expected(entry.value.kind == Kind::kScalar ? kInvalidValue : kWrongType, entry,
                    "one of " + absl::StrJoin(words, ", "));
  }

  absl::Status ReadField(const Entry& entry, const Field* field,
                         google::protobuf::Message& to) const {
    const google::protobuf::Reflection& fields = *to.GetReflection();
    const std::string& text = entry.value.text;
    if (field->is_repeated()) {
      for (const YamlNode* item : OneOrMany(entry.value)) {
        TC_ASSIGN_OR_RETURN(std::string each, ReadText({entry.key, *item}));
        fields.AddString(&to, field, std::move(each));
      }
    } else if (field->cpp_type() == Field::CPPTYPE_BOOL) {
      const bool is_true = absl::EqualsIgnoreCase(text, "true");
      if (!is_true && !absl::EqualsIgnoreCase(text, "false")) {
        return Expected(kWrongType, entry, "true or false");
      }
      fields.SetBool(&to, field, is_true);
    } else if (field->cpp_type() == Field::CPPTYPE_INT32) {
      int32_t number = 0;
      if (!absl::SimpleAtoi(text, &number)) return Expected(kWrongType, entry, "a 32-bit integer");
      fields.SetInt32(&to, field, number);
    } else if (field->cpp_type() == Field::CPPTYPE_ENUM) {
      TC_ASSIGN_OR_RETURN(const int index, ReadChoice(entry, WordsOf(*field->enum_type(), '-')));
      fields.SetEnum(&to, field, field->enum_type()->value(index + 1));
    } else {
      TC_RETURN_IF_ERROR(ReadText(entry).status());
      fields.SetString(&to, field, text);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<const Field*>> ReadFields(const YamlNode& map,
                                                       google::protobuf::Message& to) const {
    std::vector<const Field*> written;
    for (size_t i = 0; i < map.keys.size(); ++i) {
      const Field* field = to.GetDescriptor()->FindFieldByName(map.keys[i]->text);
      if (field == nullptr) continue;
      TC_RETURN_IF_ERROR(ReadField({*map.keys[i], *map.items[i]}, field, to));
      written.push_back(field);
    }
    return written;
  }

  absl::StatusOr<std::string> ReadPath(const Entry& entry) const {
    const std::string& text = entry.value.text;
    if (text.empty() || text.find('\0') != std::string::npos) {
      return Expected(kWrongType, entry, "a path");
    }
    if (const auto address = DatabaseAddress::Parse(text); address && !address->is_file()) {
      return text;
    }
    const std::string path = std::filesystem::path(path_).parent_path() / text;
    // Otherwise it would be standard input.
    return path == "-" || path.starts_with("-#") ? "./" + path : path;
  }

  absl::StatusOr<CheckFile::Input> ReadInput(const Entry& entry,
                                             const std::vector<std::string>& more_keys = {}) const {
    CheckFile::Input input;
    if (entry.value.kind != Kind::kMap) {
      TC_ASSIGN_OR_RETURN(input.path, ReadPath(entry));
      return input;
    }
    std::vector<std::string> keys = input_keys_;
    keys.insert(keys.end(), more_keys.begin(), more_keys.end());
    TC_RETURN_IF_ERROR(CheckKeys(entry.value, keys));
    const std::optional<Entry> path = Find(entry.value, "path");
    if (!path) return Refuse(kMissingField, entry.value, Quote(entry.key.text) + " needs a path");
    TC_ASSIGN_OR_RETURN(input.path, ReadPath(*path));
    if (const std::optional<Entry> format = Find(entry.value, "format")) {
      const auto& names = FormatNames();
      const std::vector<std::string> words(names.begin(), names.end());
      TC_ASSIGN_OR_RETURN(const int index, ReadChoice(*format, words));
      input.format = words[index];
    }
    TC_ASSIGN_OR_RETURN(input.written, ReadFields(entry.value, input.options));
    return input;
  }

  absl::StatusOr<std::vector<CheckFile::Table>> ReadTables(const Entry& entry) const {
    const YamlNode& map = entry.value;
    if (map.kind != Kind::kMap) return Expected(kWrongType, entry, "a map from names to paths");
    if (map.keys.size() > kMaxTables) {
      return Expected(kLimitExceeded, entry, absl::StrCat("at most ", kMaxTables));
    }
    std::vector<CheckFile::Table> tables;
    for (size_t i = 0; i < map.keys.size(); ++i) {
      const YamlNode& name = *map.keys[i];
      if (name.text.empty()) return Refuse(kMissingField, name, "a table needs a name");
      for (const CheckFile::Table& other : tables) {
        if (!NamesAreAlike(other.name, name.text)) continue;
        return Refuse(kDuplicateKey, name,
                      absl::StrCat("SQL cannot tell the table ", Quote(name.text), " from ",
                                   Quote(other.name)));
      }
      CheckFile::Table table{name.text};
      for (const YamlNode* item : OneOrMany(*map.items[i])) {
        TC_ASSIGN_OR_RETURN(table.inputs.emplace_back(), ReadInput({name, *item}));
      }
      if (table.inputs.empty()) return Expected(kWrongType, {name, *map.items[i]}, "a path");
      tables.push_back(std::move(table));
    }
    return tables;
  }

  absl::Status ReadReport(const YamlNode& root, CheckFile& file) const {
    if (const std::optional<Entry> report = Find(root, "report")) {
      TC_ASSIGN_OR_RETURN(
          file.report, ReadInput(*report, {kKeysOfWholeReport.begin(), kKeysOfWholeReport.end()}));
      file.report_line = report->key.line;
    }
    if (const std::optional<Entry> ignore = Find(root, "ignore")) {
      const Field* const field = v1::ReportQuestion::descriptor()->FindFieldByName("ignore");
      TC_RETURN_IF_ERROR(ReadField(*ignore, field, file.of_report));
    }
    const std::optional<Entry> views = Find(root, "views");
    if (!views) return absl::OkStatus();
    const YamlNode& map = views->value;
    if (map.kind != Kind::kMap) return Expected(kWrongType, *views, "a map from names to queries");
    for (size_t i = 0; i < map.keys.size(); ++i) {
      v1::ReportView& view = *file.of_report.add_views();
      view.set_name(map.keys[i]->text);
      TC_ASSIGN_OR_RETURN(*view.mutable_sql(), ReadText({*map.keys[i], *map.items[i]}));
    }
    return absl::OkStatus();
  }

  absl::Status ReadReportCheck(const YamlNode& map, v1::ReportCheck& check) const {
    std::vector<std::string> keys;
    const google::protobuf::Descriptor& type = *v1::ReportCheck::descriptor();
    keys.reserve(type.field_count());
    for (int i = 0; i < type.field_count(); ++i) keys.emplace_back(type.field(i)->name());
    TC_RETURN_IF_ERROR(CheckKeys(map, keys));
    if (!Find(map, "sql")) return Refuse(kMissingField, map, "a check needs its sql");
    if (Find(map, "quote") && Find(map, "range")) {
      return Refuse(kInvalidValue, map, "a check has a quote or a range, and not both");
    }
    return ReadFields(map, check).status();
  }

  absl::StatusOr<CheckFile::Check> ReadCheck(const Entry& entry) const {
    const YamlNode& map = entry.value;
    if (map.kind != Kind::kMap) return Expected(kWrongType, entry, "a map for each check");
    TC_RETURN_IF_ERROR(CheckKeys(map, check_keys_));
    if (!Find(map, "sql")) return Refuse(kMissingField, map, "a check needs its sql");
    CheckFile::Check check{.line = map.line};
    if (const std::optional<Entry> name = Find(map, "name")) {
      TC_ASSIGN_OR_RETURN(check.name, ReadText(*name));
      check.name = std::string(absl::StripAsciiWhitespace(check.name));
    }
    if (check.name.empty()) check.name = absl::StrCat("line ", map.line);
    if (const std::optional<Entry> claimed = Find(map, "claimed")) {
      TC_ASSIGN_OR_RETURN(check.claimed, ReadInput(*claimed));
    }
    TC_RETURN_IF_ERROR(ReadFields(map, check.question).status());
    return check;
  }

  const std::string& path_;
  std::vector<std::string> check_keys_ =
      KeysWithFieldsOf(*v1::QueryQuestion::descriptor(), {"name", "claimed", "quote", "range"});
  std::vector<std::string> input_keys_ =
      KeysWithFieldsOf(*v1::OwnOptions::descriptor(), {"path", "format"});
};

}  // namespace

void CheckFile::AddReportTo(v1::ReportQuestion& question, Files& files) const {
  const auto add_options = [&](const Input& input, const std::string& file) {
    v1::OwnOptions own;
    CopyAlikeFields(input.options, own);
    if (own.ByteSizeLong() == 0) return;
    own.set_file(file);
    *question.add_for_file() = std::move(own);
  };
  question.MergeFrom(of_report);
  if (!files.database) files.database = database;
  const std::vector<Files::Named> given = files.tables;
  for (const Table& table : tables) {
    // So that the same checks can be run on other rows.
    if (std::ranges::any_of(
            given, [&](const auto& each) { return NamesAreAlike(each.name, table.name); })) {
      continue;
    }
    for (const Input& input : table.inputs) {
      files.tables.push_back({table.name, input.path, {input.format}});
      add_options(input, LocalPath::Split(input.path).name());
    }
  }
  if (!report) return;
  if (!files.claimed) {
    files.claimed = report->path;
    files.claimed_own.format = report->format;
  }
  add_options(*report, "claimed");
  if (report->options.has_dialect() && !question.has_dialect()) {
    question.set_dialect(report->options.dialect());
  }
  if (report->options.has_time_zone() && !question.has_time_zone()) {
    question.set_time_zone(report->options.time_zone());
  }
  if (report->options.trust_files()) question.set_trust_files(true);
}

absl::StatusOr<CheckFile> CheckFile::Parse(const std::string& path, std::string_view text) {
  const absl::StatusOr<YamlDocument> document = YamlDocument::Parse(path, text);
  absl::StatusOr<CheckFile> file =
      document.ok() ? CheckFileReader(path).Read(document->nodes.front()) : document.status();
  // JSON is YAML, and so may be text of any name.
  const std::optional<v1::TableFormat> format = FormatOfExtension(path);
  if (file.ok() || !format || format == v1::TABLE_FORMAT_JSON || path.ends_with(".txt")) {
    return file;
  }
  return Refusal(kInvalidValue, "",
                 Printable(path) +
                     " is a table, and `check` takes a YAML file that lists checks; to check one "
                     "claim use `query` or `audit`, or to see the table, `describe`");
}

}  // namespace tablecheck::cli
