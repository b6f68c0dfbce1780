// The xlsx reader. The input is a zip file, or else a workbook's parts between record separators.
#include <sys/mman.h>
#include <unistd.h>
#include <zip.h>

#include <array>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/check/audit/audit.h"

namespace tablecheck {
namespace {

constexpr std::array kParts = {"xl/sheet.xml", "xl/strings.xml",         "xl/styles.xml",
                               "xl/book.xml",  "xl/_rels/book.xml.rels", "_rels/.rels"};

// Mutations seldom get past a zip file's checksums.
std::string Zipped(std::string_view parts) {
  zip_source_t* const buffer = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(buffer);
  zip_t* const archive = zip_open_from_source(buffer, ZIP_TRUNCATE, nullptr);
  for (size_t i = 0; const std::string_view part :
                     absl::StrSplit(parts, absl::MaxSplits('\x1E', kParts.size() - 1))) {
    const zip_int64_t index = zip_file_add(
        archive, kParts[i++], zip_source_buffer(archive, part.data(), part.size(), 0), 0);
    CHECK_EQ(zip_set_file_compression(archive, index, ZIP_CM_STORE, 0), 0);
  }
  CHECK_EQ(zip_close(archive), 0);
  std::string bytes(parts.size() + 4096, '\0');
  CHECK_EQ(zip_source_open(buffer), 0);
  bytes.resize(zip_source_read(buffer, bytes.data(), bytes.size()));
  zip_source_close(buffer);
  zip_source_free(buffer);
  return bytes;
}

void Fuzz(std::string_view input) {
  const std::string bytes = input.starts_with("PK") ? std::string(input) : Zipped(input);
  const int descriptor = memfd_create("workbook", 0);
  CHECK_EQ(pwrite(descriptor, bytes.data(), bytes.size(), 0), std::ssize(bytes));
  Files files{{.open = [&](const std::string& /*path*/) { return dup(descriptor); }},
              {{"", "t.xlsx"}}};
  for (const char* claim : {"count(*) = 1", "count(DISTINCT k) = 1", "sum(x) = 1"}) {
    v1::AuditQuestion question;
    question.add_claims(claim);
    const absl::Status status = audit::AuditFiles(question, files, {}).status();
    CHECK(status.ok() || !CauseOf(status).empty()) << status;
  }
  close(descriptor);
}

}  // namespace
}  // namespace tablecheck

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tablecheck::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
