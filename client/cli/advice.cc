#include "client/cli/advice.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/wire/option_table.h"

namespace tablecheck::cli {

std::string FlagOf(std::string_view field) {
  if (field == "claims") return "--claim";
  if (field == "aggregates") return "--aggregate";
  if (field == "values") return "--value";
  if (field == "keys") return "--key";
  if (field == "for_file") return "--for";
  if (field == "sql") return "the query";
  if (const OptionSpec* const option = FindOption(field)) return option->flag();
  return "--" + absl::StrReplaceAll(field, {{"_", "-"}});
}

std::string NoteWithFlags(std::string note) {
  const google::protobuf::Descriptor& question = *v1::QueryQuestion::descriptor();
  for (int i = 0; i < question.field_count(); ++i) {
    const std::string_view field = question.field(i)->name();
    absl::StrReplaceAll({{absl::StrCat("`", field, "`"), FlagOf(field)}}, &note);
  }
  return note;
}

}  // namespace tablecheck::cli
