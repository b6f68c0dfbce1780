#pragma once

#include <memory>
#include <string_view>

namespace tablecheck::server {

// Writes lines to standard error from a thread of its own, so that a slow reader holds up no call.
// Use from any thread.
class CallLog {
 public:
  CallLog();
  // Gives the last lines a moment to be written.
  ~CallLog();

  // False if the line was dropped because too many are waiting.
  bool Write(std::string_view line);

 private:
  struct Backlog;
  std::shared_ptr<Backlog> backlog_;  // Shared with the thread, which a full pipe can keep alive.
};

}  // namespace tablecheck::server
