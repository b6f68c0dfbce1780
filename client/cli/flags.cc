#include "client/cli/flags.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/check.h"
#include "client/cli/describe.h"
#include "core/wire/option_table.h"

namespace tablecheck::cli {
namespace {

std::string RefuseEmpty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

// Gives the message that an option's next value goes to.
using Target = std::function<google::protobuf::Message&()>;

void SetOption(const OptionSpec& option, const std::string& text, google::protobuf::Message& to) {
  using Field = google::protobuf::FieldDescriptor;
  const Field* const field = to.GetDescriptor()->FindFieldByName(option.field);
  const google::protobuf::Reflection& fields = *to.GetReflection();
  if (field == nullptr) throw CLI::ValidationError(option.flag() + " is for all files");
  if (field->is_repeated()) return fields.AddString(&to, field, text);
  if (field->cpp_type() == Field::CPPTYPE_BOOL) return fields.SetBool(&to, field, true);
  if (fields.HasField(to, field)) throw CLI::ValidationError(option.flag() + " is given twice");
  if (field->enum_type() != nullptr) {
    const std::vector<std::string> words = WordsOf(*field->enum_type(), '-');
    fields.SetEnumValue(&to, field,
                        static_cast<int>(std::ranges::find(words, text) - words.begin()) + 1);
  } else if (int32_t number = 0; field->cpp_type() != Field::CPPTYPE_INT32) {
    fields.SetString(&to, field, text);
  } else if (absl::SimpleAtoi(text, &number)) {
    fields.SetInt32(&to, field, number);
  } else {
    throw CLI::ValidationError(option.flag(), Quote(text) + " is not a whole number");
  }
}

void AddOptionFlags(OptionSpec::Group group, CLI::App& command, google::protobuf::Message& question,
                    Target target = nullptr) {
  if (!target) target = [&question]() -> auto& { return question; };
  for (const OptionSpec& option : AllOptions()) {
    if (option.group != group) continue;
    const auto* const field = question.GetDescriptor()->FindFieldByName(option.field);
    if (field == nullptr) continue;
    const auto set = [&option, target](const std::string& text) {
      SetOption(option, text, target());
    };
    const std::string help =
        absl::StrCat(option.help, field->is_repeated() ? "; repeat for more" : "");
    if (option.argument.empty()) {
      command.add_flag_callback(option.flag(), [set] { set(""); }, help)->trigger_on_parse();
      continue;
    }
    CLI::Option* const added =
        AddRepeatable(command, option.flag(), set, help)->type_name(std::string(option.argument));
    if (field->enum_type() != nullptr) {
      added->check(CLI::IsMember(WordsOf(*field->enum_type(), '-')).description(""));
    }
  }
}

void AddClosenessFlags(CLI::App& command, google::protobuf::Message& question) {
  AddOptionFlags(OptionSpec::Group::kCloseness, command, question);
}

void AddQuestionFlags(CLI::App& command, v1::AuditQuestion& question, Files& files) {
  command.option_defaults()->group("What is claimed");
  AddRepeatable(
      command, "--claim", [&](const auto& text) { question.add_claims(text); },
      "Such as 'avg(amount) = 41.67'; repeat for more")
      ->type_name("CLAIM");
  command
      .add_option_function<std::string>(
          "--where", [&](const auto& text) { question.set_where(text); },
          "The rows to keep, such as \"status = 'paid'\"")
      ->type_name("CONDITION");
  AddRepeatable(
      command, "--group-by", [&](const auto& text) { question.add_group_by(text); },
      "A key column or expression; repeat for more")
      ->type_name("COLUMN");
  AddRepeatable(
      command, "--aggregate", [&](const auto& text) { question.add_aggregates(text); },
      "Such as 'sum(amount) AS total'; repeat for more")
      ->type_name("SQL");
  command.add_option("--claimed", files.claimed, "A table of the keys and the AS names")
      ->type_name("FILE");
  command.add_flag_callback(
      "--partial", [&] { question.set_partial(true); }, "The claimed table may leave groups out");
  AddOptionFlags(OptionSpec::Group::kMeaning, command, question);
  AddClosenessFlags(command, question);
}

void AddReadingFlags(CLI::App& command, auto& question, FileAccess& files) {
  command.option_defaults()->group("How to read the files");
  command
      .add_option("--format", files.format,
                  absl::StrJoin(FormatNames(), ", ") + "; if not given, the extension decides")
      ->type_name("NAME")
      ->check(CLI::IsMember(FormatNames()).description(""));
  const auto next_file = std::make_shared<std::optional<std::string>>();
  AddRepeatable(
      command, "--for",
      [next_file, &question](const auto& file) {
        *next_file = file;
        question.add_for_file()->set_file(ShownPath(file));
      },
      "The next of these flags is for this file, folder or table alone")
      ->type_name("FILE");
  const Target target = [next_file, &question]() -> google::protobuf::Message& {
    if (!std::exchange(*next_file, std::nullopt)) return question;
    return *question.mutable_for_file()->rbegin();
  };
  AddOptionFlags(OptionSpec::Group::kReading, command, question, target);
  AddOptionFlags(OptionSpec::Group::kLayout, command, question, target);
  command.parse_complete_callback([next_file] {
    if (*next_file) throw CLI::ValidationError("--for", "a reading flag must follow it");
  });
}

void AddUsualFlags(CLI::App& command, auto& flags) {
  command.option_defaults()->group("OPTIONS");
  command.add_flag("--json", flags.json, "Print the reply, or the error, as JSON");
  AddOptionFlags(OptionSpec::Group::kReply, command, flags.question);
  AddResourceFlags(command, flags.resources, flags.max_seconds);
  AddReadingFlags(command, flags.question, flags.files);
  AddRemoteFlags(command, flags.remote);
  command.get_option("--server")->excludes("--max-memory", "--max-seconds", "--threads");
}

void AddTableFlags(CLI::App& command, auto& flags) {
  AddRepeatable(
      command, "--table",
      [&flags](const auto& text) { flags.files.tables.push_back(Files::Named::Parse(text)); },
      "A table, named after its file unless NAME is given; repeat for more")
      ->type_name("[NAME=]PATH");
  AddDatabaseFlag(command, flags.files.database);
  AddOptionFlags(OptionSpec::Group::kMeaning, command, flags.question);
}

void AddQueryFlags(CLI::App& command, QueryFlags& flags) {
  AddTableFlags(command, flags);
  command
      .add_option_function<std::string>(
          "--now", [&flags](const auto& text) { flags.question.set_now(text); },
          "The clock, if the query reads it")
      ->type_name("TIMESTAMP");
}

void AddKeyFlag(CLI::App& command, v1::QueryQuestion& question) {
  AddRepeatable(
      command, "--key", [&](const auto& text) { question.add_keys(text); },
      "A column that identifies a row; repeat for more")
      ->type_name("COLUMN");
}

}  // namespace

void AddResourceFlags(CLI::App& command, Resources& resources, std::optional<int>& max_seconds) {
  command
      .add_option("--max-memory", resources.max_memory_bytes,
                  "For groups and held rows, such as 256MiB (half of what is available)")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""));
  command
      .add_option("--max-seconds", max_seconds,
                  "The working time to allow (600; no limit for an audit)")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  command
      .add_option("--threads", resources.threads, "How many work at once (one a core, up to 16)")
      ->type_name("N")
      ->check(CLI::Range(1, 64).description(""));
}

void AddDatabaseFlag(CLI::App& command, std::optional<std::string>& database) {
  command
      .add_option("--database", database,
                  "All the tables of shop.sqlite, warehouse.duckdb or postgresql://host/name")
      ->type_name("DATABASE");
}

void AddRemoteFlags(CLI::App& command, Remote& remote) {
  auto* server =
      command
          .add_option("--server", remote.server, "Ask this server instead of checking in process")
          ->type_name("HOST:PORT")
          ->group("Server");
  const auto add = [&](const std::string& name, auto& value, const std::string& help) {
    // An unset shell variable must not turn TLS off.
    return command.add_option(name, value, help)
        ->check(RefuseEmpty)
        ->type_name("FILE")
        ->group("Server")
        ->needs(server);
  };
  add("--timeout", remote.timeout_seconds, "The call's deadline (run: 30 or 300; otherwise none)")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber.description(""));
  command.add_flag("--tls", remote.tls, "Use TLS with the system's roots")
      ->group("Server")
      ->needs(server);
  add("--tls-ca", remote.tls_ca, "Use TLS and trust this PEM certificate");
  auto* cert = add("--tls-cert", remote.tls_cert, "Present this PEM certificate");
  cert->needs(add("--tls-key", remote.tls_key, "Its PEM private key")->needs(cert));
  add("--token-file", remote.token_file, "Send this file's first line as a bearer token");
}

CLI::Option* AddRepeatable(CLI::App& command, const std::string& name,
                           const std::function<void(const std::string&)>& take,
                           const std::string& help) {
  return command.add_option_function<std::string>(name, take, help)->trigger_on_parse();
}

void AddReportFlags(CLI::App& command, ReportFlags& flags) {
  AddTableFlags(command, flags);
  AddUsualFlags(command, flags);
}

void AddComparisonFlags(CLI::App& command, QueryFlags& flags) {
  command.option_defaults()->group("What is claimed");
  AddKeyFlag(command, flags.question);
  AddClosenessFlags(command, flags.question);
  AddUsualFlags(command, flags);
}

void AddAudit(CLI::App& app, ExitCode& exit_code) {
  const auto flags = std::make_shared<AuditFlags>();
  CLI::App& command = *app.add_subcommand(
      "audit", "Check totals against one table of any size, and say why one is wrong");
  command
      .add_option_function<std::vector<std::string>>(
          "FILE",
          [&files = flags->files](const auto& paths) {
            for (const std::string& path : paths) files.tables.push_back({"", path});
          },
          "The table: files, a folder, book.xlsx#Sheet or DATABASE#table; - is standard input")
      ->required()
      ->type_name("");
  AddQuestionFlags(command, flags->question, flags->files);
  AddUsualFlags(command, *flags);
  command.callback([flags, &exit_code] { exit_code = Audit(*flags); });
}

void AddQuery(CLI::App& app, ExitCode& exit_code) {
  const auto flags = std::make_shared<QueryFlags>();
  const auto sql_path = std::make_shared<std::optional<std::string>>();
  v1::QueryQuestion& question = flags->question;
  CLI::App& command =
      *app.add_subcommand("query", "Check the claimed result of a SELECT, and say what went wrong");
  auto* sql = command.add_option("SQL", *question.mutable_sql(), "One SELECT")->type_name("");
  command.option_defaults()->group("What is claimed");
  command.add_option("--file", *sql_path, "A file that has the SELECT")
      ->type_name("FILE")
      ->excludes(sql);
  AddQueryFlags(command, *flags);
  command.add_option("--claimed", flags->files.claimed, "The claimed result")->type_name("FILE");
  AddRepeatable(
      command, "--value", [&](const auto& text) { question.add_values(text); },
      "Or, for one row, each column's value in turn; null for null")
      ->type_name("VALUE");

  command.add_flag_callback(
      "--any-order", [&] { question.set_any_order(true); },
      "Rows may come in any order, whatever the ORDER BY");
  AddComparisonFlags(command, *flags);
  command.callback([flags, sql, sql_path, &exit_code] {
    if (sql->count() == 0 && !*sql_path) throw CLI::RequiredError("SQL or --file");
    flags->files.LendDialect(flags->question);
    exit_code = Query(*flags, *sql_path);
  });
}

void AddLint(CLI::App& app, ExitCode& exit_code) {
  const auto flags = std::make_shared<QueryFlags>();
  const auto paths = std::make_shared<std::vector<std::string>>();
  CLI::App& command =
      *app.add_subcommand("lint", "Run queries only for the traps that the data springs in them");
  command
      .add_option_function<std::vector<std::string>>(
          "FILE", [paths](const auto& given) { *paths = given; },
          "SELECTs, with semicolons between them")
      ->required()
      ->type_name("");
  AddQueryFlags(command, *flags);
  AddResourceFlags(command, flags->resources, flags->max_seconds);
  AddReadingFlags(command, flags->question, flags->files);
  command.footer("Exit codes: 0 no warning, 1 a warning, 2 a query could not be run.");
  command.callback([flags, paths, &exit_code] {
    flags->files.LendDialect(flags->question);
    exit_code = Lint(*flags, *paths);
  });
}

void AddDescribe(CLI::App& app, ExitCode& exit_code) {
  const auto flags = std::make_shared<DescribeFlags>();
  CLI::App& command = *app.add_subcommand(
      "describe", "Show a table's columns: their types, nulls, ranges and commonest values");
  command
      .add_option_function<std::vector<std::string>>(
          "PATH", [&paths = flags->paths](const auto& given) { paths = given; },
          "A file, a folder, book.xlsx#Sheet or DATABASE#table; - is standard input")
      ->type_name("");
  const auto database = std::make_shared<std::optional<std::string>>();
  AddDatabaseFlag(command, *database);
  command.add_flag("--json", flags->json, "Print one JSON object");
  AddReadingFlags(command, flags->question, flags->files);
  command.footer("Exit codes: 0 every table was read, 2 one was not.");
  command.callback([flags, database, &exit_code] {
    if (*database) flags->paths.push_back(**database);
    if (flags->paths.empty()) throw CLI::RequiredError("PATH");
    exit_code = Describe(*flags);
  });
}

}  // namespace tablecheck::cli
