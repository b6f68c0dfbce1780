#include "core/readers/arrow_module.h"

#include "core/base/module.h"

namespace tablecheck {

OpenedReader OpenColumnarFile(const ColumnarFile& file, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(const ArrowModule* const module, LoadModule<ArrowModule>());
  return module->open_file(file, context);
}

OpenedReader OpenColumnarStream(ByteSource bytes, ColumnarFormat format,
                                const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(const ArrowModule* const module, LoadModule<ArrowModule>());
  return module->open_stream(std::move(bytes), format, context);
}

}  // namespace tablecheck
