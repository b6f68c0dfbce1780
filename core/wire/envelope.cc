#include "core/wire/envelope.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/wire/json_writer.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"

namespace tablecheck {

google::rpc::Status ToEnvelope(const absl::Status& status) {
  google::rpc::Status envelope;
  envelope.set_code(status.raw_code());
  envelope.set_message(status.message());
  if (const std::string cause = CauseOf(status); !cause.empty()) {
    google::rpc::ErrorInfo info;
    info.set_reason(ReasonFor(status.code()));
    info.set_domain("tablecheck");
    auto& metadata = *info.mutable_metadata();
    metadata["cause"] = cause;
    metadata["path"] = PathOf(status);
    if (const std::string options = OptionsOf(status); !options.empty()) {
      metadata["options"] = options;
    }
    if (const std::string file = FileOf(status); !file.empty()) metadata["file"] = file;
    std::ignore = envelope.add_details()->PackFrom(info);
  }
  return envelope;
}

absl::Status FromEnvelope(const google::rpc::Status& envelope) {
  absl::Status status(static_cast<absl::StatusCode>(envelope.code()), envelope.message());
  google::rpc::ErrorInfo info;
  if (envelope.details().empty() || !envelope.details(0).UnpackTo(&info)) return status;
  auto& metadata = *info.mutable_metadata();
  // Looking up an absent key adds it, which can move the others.
  const std::string options = metadata["options"];
  const std::string path = metadata["path"];
  const std::string file = metadata["file"];
  return ForFile(file, WithParts(status, metadata["cause"], path, options));
}

std::string ErrorJson(const absl::Status& status) {
  std::string json = absl::StrCat(R"({"code":)", status.raw_code(), R"(,"message":)",
                                  JsonString(Printable(status.message())), R"(,"details":[)");
  if (const std::string cause = CauseOf(status); !cause.empty()) {
    const std::string options = OptionsOf(status);
    const std::string file = FileOf(status);
    absl::StrAppend(&json, R"({"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":)",
                    JsonString(ReasonFor(status.code())),
                    R"(,"domain":"tablecheck","metadata":{"cause":)", JsonString(cause),
                    file.empty() ? "" : R"(,"file":)" + JsonString(file),
                    options.empty() ? "" : R"(,"options":)" + JsonString(options), R"(,"path":)",
                    JsonString(PathOf(status)), "}}");
  }
  return json + "]}";
}

}  // namespace tablecheck
