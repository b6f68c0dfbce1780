// The options that every check has, whichever message they come in.
#pragma once

#include "core/check/claim/claimed_number.h"
#include "core/sql/dialects/dialect.h"
#include "core/tables/file_options.h"
#include "core/wire/alike_fields.h"
#include "google/protobuf/message.h"

namespace tablecheck {

struct Options : FileOptions {
  static absl::StatusOr<Options> Read(const v1::QueryQuestion& message);

  Closeness closeness;
  bool strict = false;
  int max_discrepancies = 20;
  std::vector<std::string> ignored_columns;
  std::vector<v1::OwnOptions> own_options;
  const Dialect* dialect = &Dialect::Usual();
};

// The same refusal of some SQL, but it names each dialect other than `own` that `takes` it.
absl::Status NamingDialects(const absl::Status& refusal, const Dialect& own,
                            absl::FunctionRef<bool(const Dialect&)> takes);

// Refuses a question that is too long, has a field that we do not know, or is not UTF-8.
absl::Status CheckQuestion(const google::protobuf::Message& question, size_t max_bytes);

}  // namespace tablecheck
