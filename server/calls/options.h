#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <thread>

#include "core/wire/input_size.h"

namespace tablecheck::server {

inline constexpr size_t kMaxHeaderBytes = 16 << 10;

// Requests this small are bounded by other limits, so large ones cannot crowd them out of memory.
inline constexpr size_t kUnmeteredBytes = 16 << 10;

// For a gRPC message that may not be large, and for one that may. A message can be several times
// the size of its JSON, which is what the tools limit.
inline constexpr size_t kMaxMessageBytes = 8 * kMaxInputBytes;
inline constexpr size_t kMaxLargeMessageBytes = 3 * kMaxLargeInputBytes;

// While it is checked, a request's copies and cells take up to this many times its size.
inline constexpr size_t kHeldBytesPerByte = 8;

// One field for each flag; main.cc describes them.
struct Options {
  std::string grpc_address = "127.0.0.1:50051";
  std::string http_address = "127.0.0.1:8080";
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
  int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  int max_calls = 128;
  int max_streams = 4;
  int max_connections = 4096;
  size_t max_memory_bytes = size_t{2} << 30;
  size_t max_disk_bytes = size_t{16} << 30;
  int max_seconds = 600;
  int idle_timeout_seconds = 60;
  int peer_timeout_seconds = 10;
  int drain_delay_seconds = 0;
  int shutdown_grace_seconds = 30;

  // A quarter of the memory is for each listener's buffers, and half is for checks.
  size_t listener_memory_bytes() const { return max_memory_bytes / 4; }
  size_t check_memory_bytes() const { return max_memory_bytes / 2; }
  size_t stream_memory_bytes() const { return check_memory_bytes() / max_streams; }
  // Holding the largest request leaves half of the checks' memory to work on it.
  size_t max_request_bytes() const {
    return std::min(kMaxLargeInputBytes, check_memory_bytes() / 2 / kHeldBytesPerByte);
  }
  size_t batch_bytes() const { return std::max<size_t>(stream_memory_bytes(), 16 << 20); }
  // Past this, calls are stopped. Until they have, they may take some tens of MiB more. The idle
  // process takes about 50 MiB, so it cannot be held to much less than twice that.
  size_t max_resident_bytes() const {
    const size_t with_margin = max_memory_bytes / 4 * 5 - (80 << 20);
    return std::max<size_t>(std::min(max_memory_bytes, with_margin), 104 << 20);
  }
  // Of one kind, which each take up to `call_bytes`.
  int workers(size_t call_bytes) const {
    return static_cast<int>(std::clamp<size_t>(check_memory_bytes() / call_bytes, 1, threads));
  }
  size_t stream_disk_bytes() const { return max_disk_bytes / max_streams; }
};

}  // namespace tablecheck::server
