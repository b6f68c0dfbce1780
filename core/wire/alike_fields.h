// Several messages have the same options under the same names.
#pragma once

#include "core/base/error.h"
#include "google/protobuf/message.h"

namespace tablecheck {

// Copies the fields that are set in `from` to those of `to` that have the same name and type.
void CopyAlikeFields(const google::protobuf::Message& from, google::protobuf::Message& to);

// Only a command line can put other text in a message.
absl::Status CheckIsUtf8(const google::protobuf::Message& message, const RequestPath& path);

}  // namespace tablecheck
