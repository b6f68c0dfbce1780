// Streams local files to a server as they are, so that its readers give the verdict that ours
// would.
#pragma once

#include "absl/status/status.h"
#include "client/client.h"
#include "core/check/audit/audit.h"
#include "core/tables/inputs.h"

namespace tablecheck::cli {

// Each sends all the messages of a call. It stops, with an error, once `send` gives false.
absl::Status Upload(const v1::AuditQuestion& question, const Files& files, Client::Send send);
absl::Status Upload(const v1::QueryQuestion& question, const Files& files, Client::SendQuery send);
absl::Status Upload(const v1::ReportQuestion& question, const Files& files,
                    Client::SendReport send);

}  // namespace tablecheck::cli
