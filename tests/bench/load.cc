// Usage: load PORT GRPC_METHOD|rest REQUEST_FILE REPLY_FILE
// Keeps 64 calls in flight to a loopback port for a second, and prints their rate and latencies as
// JSON. For REST the request is a whole HTTP message. Every reply must end as REPLY_FILE does.
#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "core/base/read_file.h"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr size_t kInFlight = 64;
constexpr Seconds kDuration(1);

struct Load {
  // Whether to send another.
  bool Record(Clock::time_point sent) {
    const Clock::time_point now = Clock::now();
    latencies.emplace_back(now - sent);
    return now - start < kDuration;
  }

  uint16_t port;
  std::string request;
  std::string reply;
  Clock::time_point start = Clock::now();
  std::vector<Seconds> latencies;
};

void RunRest(Load& load) {
  std::array<pollfd, kInFlight> sockets{};
  std::array<Clock::time_point, kInFlight> sent;
  std::array<std::string, kInFlight> received;
  const auto call = [&](size_t i) {
    received[i].clear();
    sent[i] = Clock::now();
    CHECK_EQ(send(sockets[i].fd, load.request.data(), load.request.size(), 0),
             std::ssize(load.request));
  };
  const sockaddr_in address = {AF_INET, htons(load.port), {htonl(INADDR_LOOPBACK)}};
  for (size_t i = 0; i < kInFlight; ++i) {
    sockets[i] = {socket(AF_INET, SOCK_STREAM, 0), POLLIN};
    CHECK_EQ(connect(sockets[i].fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)),
             0);
    call(i);
  }
  std::array<char, 4096> buffer;
  for (size_t open = kInFlight; open > 0;) {
    CHECK_GT(poll(sockets.data(), sockets.size(), 10'000), 0) << "a reply is not the expected one";
    for (size_t i = 0; i < kInFlight; ++i) {
      if (sockets[i].revents == 0) continue;
      const ssize_t size = recv(sockets[i].fd, buffer.data(), buffer.size(), 0);
      CHECK_GT(size, 0);
      if (!received[i].append(buffer.data(), size).ends_with(load.reply)) continue;
      if (load.Record(sent[i])) {
        call(i);
      } else {
        --open;
      }
    }
  }
}

void RunGrpc(Load& load, const std::string& method) {
  struct Call {
    Clock::time_point sent = Clock::now();
    grpc::ClientContext context;
    grpc::ByteBuffer reply;
    grpc::Status status;
  };
  grpc::GenericStub stub(grpc::CreateChannel(absl::StrFormat("127.0.0.1:%d", load.port),
                                             grpc::InsecureChannelCredentials()));
  grpc::CompletionQueue queue;
  const grpc::Slice slice(load.request);
  const grpc::ByteBuffer request(&slice, 1);
  const auto call = [&] {
    auto* next = new Call;
    const auto reader = stub.PrepareUnaryCall(&next->context, method, request, &queue);
    reader->StartCall();
    reader->Finish(&next->reply, &next->status, next);
  };
  for (size_t i = 0; i < kInFlight; ++i) call();
  for (size_t open = kInFlight; open > 0;) {
    void* tag = nullptr;
    bool ok = false;
    CHECK(queue.Next(&tag, &ok) && ok);
    const std::unique_ptr<Call> done(static_cast<Call*>(tag));
    grpc::Slice reply;
    CHECK(done->status.ok() && done->reply.DumpToSingleSlice(&reply).ok())
        << done->status.error_message();
    CHECK(std::string(reply.begin(), reply.end()) == load.reply);
    if (load.Record(done->sent)) {
      call();
    } else {
      --open;
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  CHECK_EQ(argc, 5);
  Load load{static_cast<uint16_t>(std::stoi(argv[1])), tablecheck::ReadFile(argv[3]).value(),
            tablecheck::ReadFile(argv[4]).value()};
  if (const std::string method = argv[2]; method == "rest") {
    RunRest(load);
  } else {
    RunGrpc(load, method);
  }
  const size_t count = load.latencies.size();
  const double rate = static_cast<double>(count) / Seconds(Clock::now() - load.start).count();
  std::ranges::sort(load.latencies);
  std::cout << absl::StrFormat(R"({"rate":%g,"p50":%g,"p99":%g})", rate,
                               load.latencies[count / 2].count(),
                               load.latencies[count * 99 / 100].count())
            << "\n";
}
