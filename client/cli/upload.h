// Streams local files to a server as they are, so that its readers give the verdict that ours
// would.
#pragma once

#include "absl/status/status.h"
#include "client/client.h"
#include "core/audit/files.h"

namespace tablecheck::cli {

// Sends all the messages of a StreamAudit call. It stops, with an error, once `send` gives false.
absl::Status Upload(const v1::AuditQuestion& question, const audit::Files& files,
                    Client::Send send);

}  // namespace tablecheck::cli
