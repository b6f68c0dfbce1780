#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "server/calls/listener.h"
#include "server/http/session.h"

namespace tablecheck::server {
namespace {

using Tcp = asio::ip::tcp;

// Connections past the limit that are kept just long enough for a probe or a refusal.
constexpr size_t kSpareConnections = 64;

absl::Status Failure(std::string_view what, const boost::system::error_code& error) {
  if (!error) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(what, ": ", error.message()));
}

class HttpListener final : public Listener {
 public:
  explicit HttpListener(Shared& shared)
      : shared_(shared),
        connections_(shared.options.max_connections),
        bodies_(shared.options.listener_memory_bytes()) {}

  ~HttpListener() override {
    io_.stop();
    threads_.clear();
    // A check that is still running refers to its connection.
    shared_.strict_workers.AwaitIdle();
    shared_.sql_workers.AwaitIdle();
    shared_.large_workers.AwaitIdle();
  }

  absl::Status UseTls(const Credentials& credentials) {
    asio::ssl::context& tls = tls_.emplace(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
    // Otherwise OpenSSL would ask the terminal for an encrypted key's password.
    tls.set_password_callback([](size_t, asio::ssl::context::password_purpose) { return ""; });
    boost::system::error_code error;
    std::ignore = tls.use_certificate_chain(asio::buffer(credentials.certificate_chain), error);
    TC_RETURN_IF_ERROR(Failure("--tls-cert is not a PEM certificate", error));
    std::ignore =
        tls.use_private_key(asio::buffer(credentials.private_key), asio::ssl::context::pem, error);
    TC_RETURN_IF_ERROR(Failure("--tls-key is not the certificate's unencrypted PEM key", error));
    if (SSL_CTX_check_private_key(tls.native_handle()) != 1) {
      return absl::InvalidArgumentError("--tls-key is not the certificate's key");
    }
    if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(tls.native_handle()))) <
        0) {
      return absl::InvalidArgumentError("--tls-cert has expired");
    }
    if (credentials.client_ca.empty()) return absl::OkStatus();
    tls.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
    // Without a context, OpenSSL fails a client that tries to resume a verified session.
    const std::array<unsigned char, 1> session_context = {1};
    SSL_CTX_set_session_id_context(tls.native_handle(), session_context.data(),
                                   session_context.size());
    std::ignore = tls.add_certificate_authority(asio::buffer(credentials.client_ca), error);
    return Failure("--tls-client-ca is not a PEM certificate", error);
  }

  absl::Status Start(Address& address) {
    try {
      acceptor_.emplace(io_, Tcp::endpoint(asio::ip::make_address(address.ip), address.port));
    } catch (const boost::system::system_error& failure) {
      return Failure("cannot listen for HTTP on " + address.ToString(), failure.code());
    }
    address.port = acceptor_->local_endpoint().port();
    asio::co_spawn(io_, Accept(), asio::detached);
    // These threads move bytes and run small checks, so a few keep many workers busy.
    for (int i = 0; i < std::min(shared_.options.threads, 2 + shared_.options.threads / 4); ++i) {
      threads_.emplace_back([this] { io_.run(); });
    }
    return absl::OkStatus();
  }

 private:
  asio::awaitable<void> Accept() {
    while (true) {
      boost::system::error_code error;
      const asio::any_io_executor strand = asio::make_strand(io_);
      Tcp::socket socket = co_await acceptor_->async_accept(
          strand, asio::redirect_error(asio::use_awaitable, error));
      if (error) {
        // Most likely out of descriptors, and trying again at once would only spin.
        asio::steady_timer pause(io_, std::chrono::milliseconds(50));
        co_await pause.async_wait(asio::use_awaitable);
      } else {
        asio::co_spawn(strand, Serve(std::move(socket)), asio::detached);
      }
    }
  }

  asio::awaitable<void> Serve(Tcp::socket socket) {
    Quota::Share slot(connections_);
    Quota::Share spare_slot(spare_connections_);
    const bool is_past_limit = shared_.supervisor.is_short_of_memory() || !slot.GrowTo(1);
    if (is_past_limit && !spare_slot.GrowTo(1)) co_return;
    HttpConnection connection(std::move(socket), tls_ ? &*tls_ : nullptr);
    co_await ServeHttp(connection, shared_, bodies_, is_past_limit);
  }

  Shared& shared_;
  Quota connections_;
  Quota spare_connections_{kSpareConnections};
  Quota bodies_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context io_;
  std::optional<Tcp::acceptor> acceptor_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ListenForHttp(Shared& shared, Address& address) {
  auto listener = std::make_unique<HttpListener>(shared);
  if (!shared.credentials.certificate_chain.empty()) {
    TC_RETURN_IF_ERROR(listener->UseTls(shared.credentials));
  }
  TC_RETURN_IF_ERROR(listener->Start(address));
  return listener;
}

}  // namespace tablecheck::server
