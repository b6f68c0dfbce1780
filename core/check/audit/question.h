// An AuditQuestion, parsed and checked.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/check/ask/options.h"
#include "core/sql/syntax/tree.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

struct Question : Options {
  // A key, an aggregate, or what a claim is about.
  struct Item {
    Expression value;
    std::string spelling;  // As a reply gives it.
    std::string claimed;   // A claim's value; otherwise the claimed table's column.
    bool is_quoted = false;
  };

  // It borrows the message's text.
  static absl::StatusOr<Question> Parse(const v1::AuditQuestion& message);

  bool is_grouped() const { return !keys.empty(); }

  std::vector<Item> keys;
  std::vector<Item> aggregates;
  std::optional<Expression> filter;
  bool partial = false;
  std::vector<std::string> column_names;

  std::list<std::string> paths;  // Where each text is in the request. Their places borrow these.
};

// The column, if `call` is an aggregate of that alone.
const Expression* BareColumnUnder(const Expression& call);

}  // namespace tablecheck::audit
