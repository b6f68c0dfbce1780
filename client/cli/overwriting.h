// Tells whether writing to a path would spoil a file that is read.
#pragma once

#include <string>

namespace tablecheck::cli {

// Whether writing to one would change the other, which need not exist yet.
bool IsSameFile(const std::string& one, const std::string& other);

// `input` is a table as a caller names it: a file, a part of one after a #, or a folder.
bool IsReadAs(const std::string& output, const std::string& input);

}  // namespace tablecheck::cli
