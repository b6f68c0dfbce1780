#pragma once

#include <memory>

#include "core/readers/arrow/seekable_file.h"

namespace tablecheck {

OpenedReader OpenIpcStream(ByteSource bytes, Columns& columns);
OpenedReader OpenIpcFile(std::unique_ptr<SeekableFile> file, Columns& columns);

}  // namespace tablecheck
