#include "core/tables/catalog.h"
#include "core/tables/database_table.h"

#include <algorithm>

#include <set>
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace tablecheck {

namespace {

std::vector<std::string> TablesNamed(const InputFiles& files, std::string_view schema,
                                     std::string_view name) {
  std::vector<std::string> found;
  // Last comes a table that the database would not find without its schema.
  for (const bool takes_hidden : {false, true}) {
    for (const bool exactly : {true, false}) {
      const auto fits = [&](std::string_view own, std::string_view asked) {
        return exactly ? own == asked : NamesAreAlike(own, asked);
      };
      for (const auto& [each, parts] : files.tables) {
        const StoredTable* const own =
            parts[0].is_offered ? &parts[0].database_table->stored() : nullptr;
        const bool is_it = own == nullptr ? fits(each, name) && (schema.empty() || takes_hidden)
                                          : fits(own->name, name) &&
                                                (schema.empty() ? own->is_visible || takes_hidden
                                                                : fits(own->schema, schema));
        if (is_it || (schema.empty() && takes_hidden && each == name)) found.push_back(each);
      }
      if (!found.empty()) return found;
    }
  }
  return found;
}

}  // namespace

absl::StatusOr<Source*> TableCatalog::Find(std::string_view schema, std::string_view name) {
  const auto& tables = files_.tables;
  std::vector<std::string> found = TablesNamed(files_, schema, name);
  const auto is_at_path = [&](const TableFile& file) { return IsPathTo(name, file.name); };
  const bool is_path = found.empty();
  for (const auto& [each, files] : tables) {
    if (is_path && std::ranges::all_of(files, is_at_path)) found.push_back(each);
  }
  if (found.size() > 1) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat("table ", Quote(name), " could be ", Quote(found[0]), " or ",
                                Quote(found[1])));
  }
  if (found.empty()) {
    std::set<std::string> names(files_.unread_tables.begin(), files_.unread_tables.end());
    for (const auto& [each, files] : tables) names.insert(each);
    const auto quote = [](std::string* out, const std::string& each) { *out += Quote(each); };
    return Refusal(kUnknownTable, "",
                   absl::StrCat("there is no table ",
                                Quote(absl::StrCat(schema, schema.empty() ? "" : ".", name)),
                                names.empty() ? ", and none was given" : "; those given are ",
                                absl::StrJoin(names, ", ", quote)));
  }
  if (!sources_.contains(found[0])) {
    TC_ASSIGN_OR_RETURN(auto source, FileSource::Open(tables.at(found[0]), setup_, job_, notes_));
    sources_[found[0]] = std::move(source);
  }
  return sources_[found[0]].get();
}

void TableCatalog::Reset(FileSource::Setup setup) {
  sources_.clear();
  setup_ = std::move(setup);
}

absl::StatusOr<bool> TableCatalog::VerifyCells() {
  bool were_right = true;
  for (const auto& [name, source] : sources_) {
    TC_ASSIGN_OR_RETURN(const bool was_right, source->VerifyCells());
    were_right &= was_right;
  }
  return were_right;
}

bool TableCatalog::Any(bool (FileSource::*test)() const) const {
  return std::ranges::any_of(sources_, [&](const auto& each) { return (*each.second.*test)(); });
}

int64_t TableCatalog::rows_read() const {
  int64_t count = 0;
  for (const auto& [name, source] : sources_) count += source->row_count();
  return count;
}

int64_t TableCatalog::rows_scanned() const {
  int64_t count = 0;
  for (const auto& [name, source] : sources_) count += source->rows_scanned();
  return count;
}

void TableCatalog::ReportCells(Notes& notes) const {
  for (const auto& [name, source] : sources_) source->ReportCells(notes);
}

}  // namespace tablecheck
