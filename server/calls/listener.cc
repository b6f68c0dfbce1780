#include "server/calls/listener.h"

#include <netdb.h>

#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck::server {

absl::StatusOr<Address> ResolveAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat("expected HOST:PORT, not ", Quote(text)));
  }
  const std::string host(
      absl::StripSuffix(absl::StripPrefix(std::string_view(text).substr(0, colon), "["), "]"));
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, nullptr, &found); error != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot resolve ", Quote(host), ": ", gai_strerror(error)));
  }
  std::array<char, NI_MAXHOST> numeric{};
  getnameinfo(found->ai_addr, found->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
              NI_NUMERICHOST);
  freeaddrinfo(found);
  const std::string ip = numeric.data();
  return Address{ip, static_cast<uint16_t>(port), ip.starts_with("127.") || ip == "::1"};
}

}  // namespace tablecheck::server
