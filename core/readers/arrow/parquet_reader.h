#pragma once

#include <memory>

#include "core/readers/arrow/seekable_file.h"

namespace tablecheck {

OpenedReader OpenParquet(std::unique_ptr<SeekableFile> file, Columns& columns,
                         std::shared_ptr<void>* kept_footer = nullptr);

}  // namespace tablecheck
