#include "core/tables/catalog.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/tables/database_table.h"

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

// PostgreSQL takes a bare Total for total, even where it also has a "Total".
absl::Status CheckBareWords(std::span<const std::string> words, const std::string& own,
                            std::span<const std::string> names) {
  const auto is_twin = [&](const std::string& name) {
    return name != own && name == absl::AsciiStrToLower(own);
  };
  const auto twin = std::ranges::find_if(names, is_twin);
  if (twin == names.end() || std::ranges::count(words, own) == 0) return absl::OkStatus();
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("the database has both ", Quote(own), " and ", Quote(*twin),
                              "; write the one that you mean in double quotes"));
}

absl::Status CheckNamesInDatabase(const InputFiles& files, const TableFile& file,
                                  const FileSource& source, std::span<const std::string> words) {
  if (file.database_table == nullptr) return absl::OkStatus();
  for (const std::string& column : source.column_names()) {
    TC_RETURN_IF_ERROR(CheckBareWords(words, column, source.column_names()));
  }
  if (!file.is_offered) return absl::OkStatus();
  std::vector<std::string> tables;
  std::vector<std::string> schemas;
  for (const auto& [each, parts] : files.tables) {
    if (!parts[0].is_offered) continue;
    tables.push_back(parts[0].database_table->stored().name);
    schemas.push_back(parts[0].database_table->stored().schema);
  }
  TC_RETURN_IF_ERROR(CheckBareWords(words, file.database_table->stored().name, tables));
  return CheckBareWords(words, file.database_table->stored().schema, schemas);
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
    TC_RETURN_IF_ERROR(
        CheckNamesInDatabase(files_, tables.at(found[0])[0], *source, setup_.bare_words));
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
