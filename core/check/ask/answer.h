// Runs one query over its files, as it was written or with a variation.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/check/ask/question.h"
#include "core/sql/run/runner.h"
#include "core/tables/file_source.h"
#include "core/tables/inputs.h"

namespace tablecheck::query {

struct Answer {
  struct Column {
    std::string name;
    Vector values;
    Flags is_total;            // Empty unless it is a key of ROLLUP.
    Spelling spelling;         // Of untyped cells.
    bool is_from_csv = false;  // Then a null may have been empty text.
  };

  Result result;
  std::vector<Column> columns;
  std::vector<size_t> key_columns;  // Those that it is grouped by.
  std::vector<Variation> offers;
  std::set<Notes::Note> notes;
  std::optional<std::string> open_choice;  // Why another result could be right too.
  bool may_repeat_summed_rows = false;
  // How its tables were read, for a claim that may be spelt like them.
  std::set<DateOrder> date_orders;
  bool has_decimal_commas = false;
};

// Use from one thread.
class Answerer {
 public:
  // All must outlive it and its answers.
  Answerer(const Question& question, const InputFiles& inputs, Job& job, Notes& notes)
      : question_(question), inputs_(inputs), job_(job), notes_(notes), surveyor_(job) {}

  absl::StatusOr<Answer> Run(const std::optional<Variation>& variation = std::nullopt);

  int64_t rows_read() const;     // Each table's once.
  int64_t rows_scanned() const;  // In all runs together.
  NullWords null_words() const;

 private:
  absl::StatusOr<Source*> Find(std::string_view name);

  const Question& question_;
  const InputFiles& inputs_;
  Job& job_;
  Notes& notes_;
  Surveyor surveyor_;
  std::map<std::string, std::unique_ptr<FileSource>> sources_;
};

}  // namespace tablecheck::query
