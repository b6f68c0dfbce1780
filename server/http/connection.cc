#include "server/http/connection.h"

#include <poll.h>

#include <array>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/write.hpp>

#include "server/calls/options.h"

namespace tablecheck::server {
namespace {

constexpr size_t kFirstReadBytes = 4 << 10;
constexpr size_t kBodyReadBytes = 64 << 10;

std::string FormatHeader(const Response& response) {
  std::string text;
  http::fields::writer writer(response.base(), response.version(), response.result_int());
  for (const auto part : writer.get()) {
    text.append(static_cast<const char*>(part.data()), part.size());
  }
  return text;
}

bool StartsWith(const boost::beast::flat_buffer& input, std::string_view start) {
  return std::string_view(static_cast<const char*>(input.data().data()), input.size())
      .starts_with(start);
}

}  // namespace

HttpConnection::HttpConnection(asio::ip::tcp::socket socket, asio::ssl::context* tls)
    : tcp_(std::move(socket)) {
  tcp_.socket().set_option(asio::ip::tcp::no_delay(true));
  if (tls != nullptr) tls_.emplace(tcp_, *tls);
}

asio::awaitable<void> HttpConnection::Handshake() {
  if (tls_) co_await tls_->async_handshake(asio::ssl::stream_base::server, asio::use_awaitable);
}

asio::awaitable<void> HttpConnection::ReadSome(size_t max_bytes) {
  const asio::mutable_buffer space = input_.prepare(max_bytes);
  if (tls_) {
    input_.commit(co_await tls_->async_read_some(space, asio::use_awaitable));
  } else {
    input_.commit(co_await tcp_.async_read_some(space, asio::use_awaitable));
  }
}

asio::awaitable<void> HttpConnection::AwaitRequest() {
  while (StartsWith(input_, "\r\n")) input_.consume(2);
  if (input_.size() > 0) co_return;
  if (input_.capacity() > kFirstReadBytes) input_.shrink_to_fit();
  co_await ReadSome(kFirstReadBytes);
}

asio::awaitable<boost::system::error_code> HttpConnection::ParseSome(RequestParser& parser) {
  while (true) {
    // Some clients send a line end after a body.
    while (!parser.got_some() && StartsWith(input_, "\r\n")) input_.consume(2);
    if (input_.size() > 0 &&
        (parser.got_some() || input_.size() > 1 || !StartsWith(input_, "\r"))) {
      boost::system::error_code error;
      input_.consume(parser.put(input_.data(), error));
      if (error != http::error::need_more) co_return error;
      // A chunk's size line or a trailer would otherwise have no end.
      if (input_.size() > kMaxHeaderBytes) co_return http::error::header_limit;
    }
    co_await ReadSome(parser.is_header_done() ? kBodyReadBytes : kFirstReadBytes);
  }
}

asio::awaitable<void> HttpConnection::Write(const Response& response, bool with_body) {
  const std::string header = FormatHeader(response);
  const std::array<asio::const_buffer, 2> parts = {
      asio::buffer(header), asio::buffer(response.body(), with_body ? response.body().size() : 0)};
  if (tls_) {
    co_await asio::async_write(*tls_, parts, asio::use_awaitable);
  } else {
    co_await asio::async_write(tcp_, parts, asio::use_awaitable);
  }
}

// A peer that has closed and one that has only finished sending look alike, until they are sent
// something. HTTP/1.1 lets that be an interim response.
asio::awaitable<bool> HttpConnection::IsPeerGone(unsigned version) {
  pollfd state{tcp_.socket().native_handle(), POLLRDHUP};
  if (poll(&state, 1, 0) <= 0) co_return false;
  if ((state.revents & ~POLLRDHUP) != 0 || version < 11) co_return true;
  if (std::exchange(has_probed_, true)) co_return false;
  try {
    AllowSeconds(1);
    const Response go_on(http::status::continue_, 11);
    co_await Write(go_on, false);
  } catch (const boost::system::system_error&) {
    co_return true;
  }
  co_return poll(&state, 1, 0) > 0 && (state.revents & ~POLLRDHUP) != 0;
}

asio::awaitable<void> HttpConnection::CloseGently() {
  if (tls_) {
    // The peer's answer is not needed, and unread input may stand before it.
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    co_await tls_->async_shutdown(asio::use_awaitable);
    tls_.reset();
  }
  tcp_.socket().shutdown(asio::socket_base::shutdown_send);
  while (true) {
    input_.clear();
    co_await ReadSome(kBodyReadBytes);
  }
}

}  // namespace tablecheck::server
