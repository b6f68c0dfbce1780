// `tablecheck audit`.
#pragma once

#include "client/cli/exit_code.h"
#include "client/cli/remote.h"
#include "core/audit/files.h"

namespace tablecheck::cli {

struct AuditFlags {
  v1::AuditQuestion question;
  audit::Files files;
  audit::Resources resources = audit::UsualResources();
  bool json = false;
  Remote remote;
};

ExitCode Audit(const AuditFlags& flags);

}  // namespace tablecheck::cli
