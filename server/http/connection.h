// HTTP/1.1 on one socket, with or without TLS. Beast parses and formats; this moves the bytes.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>
#include <string_view>

namespace tablecheck::server {

namespace asio = boost::asio;
namespace http = boost::beast::http;

using RequestParser = http::request_parser<http::string_body>;
using Response = http::response<http::string_body>;

// Every operation throws boost::system::system_error if the peer goes away or time runs out.
class HttpConnection {
 public:
  // `tls` is null for plain text.
  HttpConnection(asio::ip::tcp::socket socket, asio::ssl::context* tls);

  // Limits all that follows, taken together, so that a peer gains nothing by trickling bytes.
  void AllowSeconds(int seconds) { tcp_.expires_after(std::chrono::seconds(seconds)); }

  asio::awaitable<void> Handshake();
  asio::awaitable<void> AwaitRequest();

  // Advances `parser` by what has arrived, reading if need be. Returns the parser's complaint.
  asio::awaitable<boost::system::error_code> ParseSome(RequestParser& parser);

  asio::awaitable<void> Write(const Response& response, bool with_body);

  // For a request that is still being worked on. It never throws.
  asio::awaitable<bool> IsPeerGone(unsigned version);

  // Closing with input unread would reset the connection and could destroy our last reply, so this
  // first reads and discards what the peer still sends.
  asio::awaitable<void> CloseGently();

 private:
  asio::awaitable<void> ReadSome(size_t max_bytes);

  boost::beast::tcp_stream tcp_;
  std::optional<asio::ssl::stream<boost::beast::tcp_stream&>> tls_;
  boost::beast::flat_buffer input_;
  bool has_probed_ = false;
};

}  // namespace tablecheck::server
