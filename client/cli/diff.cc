#include "client/cli/diff.h"

#include "client/cli/flags.h"

namespace tablecheck::cli {

void AddDiff(CLI::App& app, ExitCode& exit_code) {
  const auto flags = std::make_shared<ListingFlags>();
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
  CLI::Option* const out =
      command.add_option("--out", flags->out_path, "Write every difference to this file, as CSV")
          ->type_name("FILE")
          ->group("OPTIONS")
          ->excludes("--server");
  command.callback([flags, out, &exit_code] {
    // More would push the summary off the screen.
    constexpr int kShownDiscrepancies = 10;
    if (!flags->json && !flags->question.has_max_discrepancies()) {
      flags->question.set_max_discrepancies(kShownDiscrepancies);
    }
    exit_code = out->count() > 0 ? Diff(*flags) : Query(*flags, std::nullopt);
  });
}

}  // namespace tablecheck::cli
