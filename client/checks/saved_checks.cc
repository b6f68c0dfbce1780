#include "client/checks/saved_checks.h"

#include <yaml-cpp/yaml.h>

#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "client/checks/check_file.h"
#include "core/base/read_file.h"
#include "core/wire/option_table.h"

namespace tablecheck::cli {
namespace {

class CheckFileWriter {
 public:
  CheckFileWriter(const std::string& path, const v1::ReportQuestion& question, const Files& files)
      : folder_(std::filesystem::absolute(path).parent_path()),
        question_(question),
        files_(files) {}

  std::string Write(const v1::CheckReportResponse& reply) && {
    out_ << YAML::BeginMap << "version" << 1 << "report";
    WriteInput(kClaim, *files_.claimed, files_.claimed_own.format);
    if (files_.database) out_ << "database" << PathFromFolder(*files_.database);
    if (!files_.tables.empty()) WriteTables();
    if (!question_.views().empty()) {
      out_ << "views" << YAML::BeginMap;
      for (const v1::ReportView& view : question_.views()) {
        out_ << view.name();
        WriteText(view.sql());
      }
      out_ << YAML::EndMap;
    }
    out_ << "checks" << YAML::BeginSeq;
    for (const v1::ReportCheck& check : question_.checks()) WriteCheck(check);
    for (const v1::ReportBlock& block : reply.blocks()) {
      if (block.has_traced()) WriteCheck(block.traced());
    }
    out_ << YAML::EndSeq;
    if (!question_.ignore().empty()) WriteField(question_, "ignore");
    out_ << YAML::EndMap;
    return std::string(out_.c_str()) + "\n";
  }

 private:
  // A block of lines gains a line end, which SQL does not mind.
  void WriteText(const std::string& sql) {
    const bool is_plain = std::ranges::all_of(
        sql, [](char byte) { return byte == '\n' || !absl::ascii_iscntrl(byte); });
    if (absl::StrContains(sql, '\n') && is_plain && !absl::ascii_isspace(sql[0])) {
      out_ << YAML::Literal;
    }
    out_ << sql;
  }

  void WriteField(const google::protobuf::Message& message, std::string_view name) {
    using Field = google::protobuf::FieldDescriptor;
    const Field* const field = message.GetDescriptor()->FindFieldByName(name);
    const google::protobuf::Reflection& fields = *message.GetReflection();
    if (field == nullptr || (field->is_repeated() ? fields.FieldSize(message, field) == 0
                                                  : !fields.HasField(message, field))) {
      return;
    }
    out_ << std::string(name);
    if (field->is_repeated()) {
      const auto texts = fields.GetRepeatedFieldRef<std::string>(message, field);
      out_ << YAML::Flow << std::vector<std::string>(texts.begin(), texts.end());
    } else if (field->cpp_type() == Field::CPPTYPE_BOOL) {
      out_ << fields.GetBool(message, field);
    } else if (field->cpp_type() == Field::CPPTYPE_INT32) {
      out_ << fields.GetInt32(message, field);
    } else if (field->cpp_type() == Field::CPPTYPE_ENUM) {
      out_ << WordsOf(*field->enum_type(), '-').at(fields.GetEnumValue(message, field) - 1);
    } else {
      out_ << fields.GetString(message, field);
    }
  }

  void WriteCheck(const v1::ReportCheck& check) {
    out_ << YAML::BeginMap;
    for (const char* name :
         {"name", "quote", "range", "partial", "tolerance", "dialect", "now", "time_zone"}) {
      WriteField(check, name);
    }
    out_ << "sql";
    WriteText(check.sql());
    out_ << YAML::EndMap;
  }

  // It still holds once the file and its inputs have been moved or cloned. A password is left out.
  std::string PathFromFolder(const std::string& path) const {
    const LocalPath local = LocalPath::Split(path);
    if (local.address && !local.address->is_file()) return ShownPath(path);
    const std::filesystem::path given = local.path;
    std::error_code unused;
    return (std::filesystem::proximate(std::filesystem::absolute(given).parent_path(), folder_,
                                       unused) /
            given.filename())
               .lexically_normal()
               .string() +
           path.substr(local.path.size());
  }

  void WriteInput(const Use& use, const std::string& path, std::string format) {
    v1::QueryQuestion options;
    CopyAlikeFields(question_, options);
    options.clear_ignore();
    const LocalPath local = LocalPath::Split(path);
    for (const v1::OwnOptions& own : question_.for_file()) {
      if (IsNamedBy(own.file(), use, local.name())) CopyAlikeFields(own, options);
    }
    for (const std::string_view key : kKeysOfWholeReport) {
      if (use) {
        v1::QueryQuestion::GetReflection()->ClearField(
            &options, v1::QueryQuestion::descriptor()->FindFieldByName(key));
      }
    }
    if (format.empty() && (use || !FormatOfExtension(local.path))) format = files_.format;
    const std::string own_path = PathFromFolder(path);
    if (format.empty() && options.ByteSizeLong() == 0) {
      out_ << own_path;
      return;
    }
    out_ << YAML::BeginMap << "path" << own_path;
    if (!format.empty()) out_ << "format" << format;
    for (const OptionSpec& option : AllOptions()) WriteField(options, option.field);
    out_ << YAML::EndMap;
  }

  void WriteTables() {
    std::map<std::string, std::vector<const Files::Named*>> tables;
    for (const Files::Named& table : files_.tables) tables[table.name].push_back(&table);
    out_ << "tables" << YAML::BeginMap;
    for (const auto& [name, parts] : tables) {
      out_ << name;
      if (parts.size() > 1) out_ << YAML::BeginSeq;
      for (const Files::Named* part : parts) WriteInput(name, part->path, part->own.format);
      if (parts.size() > 1) out_ << YAML::EndSeq;
    }
    out_ << YAML::EndMap;
  }

  std::filesystem::path folder_;
  const v1::ReportQuestion& question_;
  const Files& files_;
  YAML::Emitter out_;
};

}  // namespace

absl::Status CheckCanSave(const std::string& path, const Files& files) {
  std::error_code unused;
  if (std::filesystem::exists(std::filesystem::symlink_status(path, unused))) {
    return Refusal(kInvalidValue, "", path + " exists, and --save replaces no file");
  }
  if (files.claimed == "-" || std::ranges::count(files.tables, "-", &Files::Named::path) > 0) {
    return Refusal(kInvalidValue, "",
                   "a check file cannot name standard input, so --save needs files");
  }
  return absl::OkStatus();
}

absl::Status SaveChecks(const std::string& path, const v1::ReportQuestion& question,
                        const Files& files, const v1::CheckReportResponse& reply) {
  const std::string text = CheckFileWriter(path, question, files).Write(reply);
  std::FILE* const file = std::fopen(path.c_str(), "wx");
  if (file == nullptr) return UnreadableFile("cannot write " + path);
  const bool is_written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  return std::fclose(file) == 0 && is_written ? absl::OkStatus()
                                              : UnreadableFile("cannot write " + path);
}

}  // namespace tablecheck::cli
