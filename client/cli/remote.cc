#include "client/cli/remote.h"

#include <algorithm>

#include "absl/log/globals.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/module.h"
#include "core/base/read_file.h"

namespace tablecheck::cli {
namespace {

absl::StatusOr<std::string> ReadIfGiven(const std::string& path) {
  if (path.empty()) return "";
  TC_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  if (!text.empty()) return text;
  return Refusal(kInvalidValue, "", path + " is empty");
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  TC_ASSIGN_OR_RETURN(const std::string text, ReadIfGiven(path));
  std::string_view token = absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  token = absl::StripAsciiWhitespace(token.substr(0, token.find('\n')));
  if (!path.empty() && (token.empty() || !std::ranges::all_of(token, absl::ascii_isprint))) {
    return Refusal(kInvalidValue, "", path + " should start with a token in printable ASCII");
  }
  return std::string(token);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Remote::Connect(absl::Duration usual_timeout) const {
  if (!server) return nullptr;
  // Standard error carries our error as JSON, which gRPC's own lines would spoil.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  ClientOptions options;
  options.timeout = timeout_seconds ? absl::Seconds(*timeout_seconds) : usual_timeout;
  options.tls = tls || !tls_ca.empty() || !tls_cert.empty();
  TC_ASSIGN_OR_RETURN(options.ca_pem, ReadIfGiven(tls_ca));
  TC_ASSIGN_OR_RETURN(options.certificate_pem, ReadIfGiven(tls_cert));
  TC_ASSIGN_OR_RETURN(options.key_pem, ReadIfGiven(tls_key));
  TC_ASSIGN_OR_RETURN(options.bearer_token, ReadToken(token_file));
  TC_ASSIGN_OR_RETURN(const RemoteModule* const module, LoadModule<RemoteModule>());
  return module->connect(*server, options);
}

}  // namespace tablecheck::cli
