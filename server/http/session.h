#pragma once

#include "server/calls/call.h"
#include "server/calls/quota.h"
#include "server/http/connection.h"

namespace tablecheck::server {

// Answers requests until the connection ends, which it does by throwing. `bodies` holds the bytes
// of large requests and replies. A connection past the limit gets health or a refusal, once.
asio::awaitable<void> ServeHttp(HttpConnection& connection, Shared& shared, Quota& bodies,
                                bool is_past_limit);

}  // namespace tablecheck::server
