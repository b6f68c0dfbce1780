#include "client/cli/diff.h"

#include "client/cli/flags.h"

namespace tablecheck::cli {

void AddDiff(CLI::App& app, ExitCode& exit_code) {
  const auto flags = std::make_shared<QueryFlags>();
  flags->question.set_sql("SELECT * FROM a");
  flags->question.set_same_columns(true);
  CLI::App& command = *app.add_subcommand(
      "diff", "Check that two files have the same rows, in any order and format");
  command
      .add_option("A", flags->files.tables.emplace_back("a").path,
                  "The table that is taken as right")
      ->required()
      ->type_name("");
  command.add_option("B", flags->files.claimed, "The table that claims to be the same")
      ->required()
      ->type_name("");
  AddComparisonFlags(command, *flags);
  command.callback([flags, &exit_code] { exit_code = Query(*flags, std::nullopt); });
}

}  // namespace tablecheck::cli
