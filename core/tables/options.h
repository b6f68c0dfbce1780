// The options that the questions of audits and queries share.
#pragma once

#include "absl/status/statusor.h"
#include "core/base/error.h"
#include "core/check/claim/claimed_number.h"
#include "core/engine/exchange.h"
#include "core/readers/table_reader.h"
#include "core/sql/terms/reading_options.h"
#include "google/protobuf/message.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck {

inline constexpr RequestPath kQuestion{&kRequest, "question"};

struct Options {
  // `path` is that of the message that they came from.
  static absl::StatusOr<Options> Read(const v1::QueryQuestion& message,
                                      const RequestPath& path = kQuestion);

  Closeness closeness;
  bool strict = false;
  int max_discrepancies = 20;
  Reading reading;
  TextOptions text;
  Exchange* exchange = nullptr;  // Only for an audit that sees part of its table.
};

// Copies the fields that are set in `from` to those of `to` that have the same name and type.
void CopyAlikeFields(const google::protobuf::Message& from, google::protobuf::Message& to);

// Refuses a question that is too long, has a field that we do not know, or is not UTF-8.
absl::Status CheckQuestion(const google::protobuf::Message& question, size_t max_bytes);

}  // namespace tablecheck
