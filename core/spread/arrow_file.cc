#include "core/spread/arrow_file.h"

#include "core/tables/formats.h"

namespace tablecheck::spread {

TableFile ArrowFile(std::string_view bytes, const std::string& name, const FileOptions& options) {
  TableFile file{name, v1::TABLE_FORMAT_ARROW, options};
  file.open = [bytes](const ReadContext& context, TableFile::Reader reader) {
    return ReadWith(OpenStream(v1::TABLE_FORMAT_ARROW, BytesOf(bytes), context), reader);
  };
  return file;
}

}  // namespace tablecheck::spread
