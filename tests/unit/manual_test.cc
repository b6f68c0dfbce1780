// The manual's list of functions, against the tables that define them.
#include <gtest/gtest.h>

#include <set>
#include <string>

#include "absl/strings/str_split.h"
#include "core/base/read_file.h"
#include "core/sql/binder/aggregates.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

std::set<std::string> ListedFunctions() {
  const std::string page = ReadFile("docs/sql.md").value();
  std::string_view table = page;
  table = table.substr(0, table.find("| argument |"));
  std::set<std::string> names;
  for (std::string name; RE2::FindAndConsume(&table, "`([^`]*)`", &name);) names.insert(name);
  return names;
}

TEST(Manual, ListsEveryFunctionByOneOfItsNames) {
  const std::set<std::string> listed = ListedFunctions();
  const auto is_listed = [&](std::string_view names) {
    return std::ranges::any_of(listed, [&](const std::string& each) {
      return IsOneOf(each.substr(0, each.find(' ')), names);
    });
  };
  for (const FunctionEntry& entry : CommonFunctions()) {
    EXPECT_TRUE(!absl::ascii_isalpha(entry.names.back()) || is_listed(entry.names)) << entry.names;
  }
  for (const AggregateEntry& entry : AllAggregates()) {
    EXPECT_TRUE(is_listed(entry.names)) << entry.names;
  }
}

TEST(Manual, ListsNoOtherFunction) {
  for (const std::string& name : ListedFunctions()) {
    EXPECT_TRUE(!absl::ascii_islower(name[0]) || IsFunction(Dialect::Usual(), name) ||
                FindAggregate(name) != nullptr || IsWindowFunction(name) ||
                IsOneOf(name, "generate_series grouping"))
        << name;
  }
}

}  // namespace
}  // namespace tablecheck
