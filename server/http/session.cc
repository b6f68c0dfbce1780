#include "server/http/session.h"

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "core/base/error.h"
#include "core/tools/catalog.h"
#include "core/wire/envelope.h"
#include "server/http/routes.h"

namespace tablecheck::server {
namespace {

constexpr int kPastLimitSeconds = 1;
constexpr std::chrono::milliseconds kBetweenLooksAtPeer(20);

absl::Status BadHttp(const boost::system::error_code& error) {
  if (error == http::error::header_limit) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("headers may take at most ", kMaxHeaderBytes, " bytes"));
  }
  return Refusal(kMalformedRequest, "", absl::StrCat("not valid HTTP/1.1: ", error.message()));
}

// Formatting a date takes longer than a small check, so it is done once a second.
const std::string& HttpDate() {
  thread_local time_t second = 0;
  thread_local std::string text;
  if (const time_t now = time(nullptr); std::exchange(second, now) != now) {
    text = absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::FromTimeT(now), absl::UTCTimeZone());
  }
  return text;
}

// Beast takes a body whose coding it does not know for no body, and so for the next request.
boost::system::error_code CheckFraming(const RequestParser::value_type& request) {
  const size_t count = request.count(http::field::transfer_encoding);
  const bool is_chunked =
      count == 1 && request.version() >= 11 && request.count(http::field::content_length) == 0 &&
      absl::EqualsIgnoreCase(request[http::field::transfer_encoding], "chunked");
  if (count == 0 || is_chunked) return {};
  return http::error::bad_transfer_encoding;
}

std::string ContentEncoding(const RequestParser::value_type& request) {
  const auto [first, last] = request.equal_range(http::field::content_encoding);
  std::string list;
  for (const auto& field : std::ranges::subrange(first, last)) {
    list.append(field.value()).push_back(',');
  }
  return list;
}

// One request and its response.
class Exchange {
 public:
  Exchange(HttpConnection& connection, Shared& shared, Quota& bodies, bool is_past_limit)
      : connection_(connection), shared_(shared), memory_(bodies), is_past_limit_(is_past_limit) {
    parser_.header_limit(kMaxHeaderBytes);
    parser_.body_limit(boost::none);
    response_.set(http::field::content_type, "application/json");
  }

  // Whether the connection can take another request.
  asio::awaitable<bool> Run() {
    boost::system::error_code error;
    while (!error && !parser_.is_header_done()) error = co_await connection_.ParseSome(parser_);
    if (!error) error = CheckFraming(request());
    const absl::StatusOr<Route> route = error ? BadHttp(error) : FindRoute(request().target());
    absl::StatusOr<Outcome> result = route.ok() ? Admit(*route) : route.status();
    if (result.ok()) result = co_await Answer(*route);
    if (!result.ok()) Refuse(result.status(), route);
    if (call_) call_->End(result);

    const bool keep_alive = !error && parser_.is_done() && request().keep_alive() &&
                            !is_past_limit_ && shared_.phase != Phase::kClosing;
    if (!error) response_.version(request().version());
    response_.keep_alive(keep_alive);
    response_.set(http::field::date, HttpDate());
    response_.prepare_payload();
    connection_.AllowSeconds(shared_.options.peer_timeout_seconds);
    co_await connection_.Write(response_, request().method() != http::verb::head);
    co_return keep_alive;
  }

 private:
  const RequestParser::value_type& request() const { return parser_.get(); }

  void BeginCall(const Tool* tool) {
    call_.emplace(shared_, "http", tool, request()["x-request-id"]);
    response_.set("x-request-id", call_->request_id());
  }

  // Probes and scrapes are not calls: they are neither logged nor counted.
  absl::StatusOr<Outcome> Admit(const Route& route) {
    if (route.kind != Route::Kind::kHealth) {
      const std::string_view authorization = request()[http::field::authorization];
      if (route.kind != Route::Kind::kMetrics || !shared_.credentials.Accepts(authorization)) {
        BeginCall(route.kind == Route::Kind::kExecute ? route.tool : nullptr);
        TC_RETURN_IF_ERROR(call_->Admit(authorization));
        if (is_past_limit_) return ServerBusy("connections");
      }
    }
    TC_RETURN_IF_ERROR(route.Accept(request().method_string(), request().target()));
    return Outcome();
  }

  asio::awaitable<absl::StatusOr<Outcome>> Answer(Route route) {
    std::string& body = response_.body();
    switch (route.kind) {
      case Route::Kind::kExecute:
        co_return co_await Execute(*route.tool);
      case Route::Kind::kHealth:
        if (shared_.phase != Phase::kServing) response_.result(http::status::service_unavailable);
        body = shared_.phase == Phase::kServing ? R"({"status":"SERVING"})"
                                                : R"({"status":"NOT_SERVING"})";
        break;
      case Route::Kind::kMetrics:
        response_.set(http::field::content_type, "text/plain; version=0.0.4");
        body = shared_.metrics.ToText();
        co_return Outcome();
      case Route::Kind::kOpenApi:
        body = OpenApiJson();
        break;
      case Route::Kind::kToolList:
        body = ToolListJson();
        break;
      case Route::Kind::kTool:
        body = ToolJson(*route.tool);
        break;
    }
    body += '\n';
    co_return Outcome();
  }

  asio::awaitable<absl::StatusOr<Outcome>> Execute(const Tool& tool) {
    const absl::StatusOr<bool> is_gzipped = IsGzipped(tool, ContentEncoding(request()));
    if (!is_gzipped.ok()) {
      response_.set(http::field::accept_encoding, BestEncodingFor(tool));
      co_return is_gzipped.status();
    }
    const absl::Status read = co_await ReadBody();
    if (!read.ok()) co_return read;
    const Body body{.bytes = request().body(), .is_compressed = *is_gzipped};
    // Taken only now, so that a slow sender holds no slot.
    const absl::StatusOr<Workers*> workers = call_.value().TakeSlot(body);
    if (!workers.ok()) co_return workers.status();
    absl::StatusOr<Outcome> result = absl::CancelledError();
    const auto check = [&] {
      result = call_.value().Check(body, [&](std::string_view json, const Resources& resources) {
        return tool.RunJson(json, response_.body(), resources);
      });
    };
    if (*workers == nullptr) {
      check();
    } else {
      co_await RunOn(**workers, check);
    }
    response_.body() += '\n';
    co_return Meter() ? result : ServerBusy("memory");
  }

  // Meanwhile it watches the peer, and cancels the call if that goes away.
  asio::awaitable<void> RunOn(Workers& workers, absl::FunctionRef<void()> job) {
    const asio::any_io_executor strand = co_await asio::this_coro::executor;
    asio::steady_timer pause(strand);
    bool is_done = false;
    const Workers::Ticket ticket = workers.Post([&, strand] {
      job();
      asio::post(strand, [&] {
        is_done = true;
        pause.cancel();
      });
    });
    while (!is_done) {
      boost::system::error_code woken;
      pause.expires_after(kBetweenLooksAtPeer);
      co_await pause.async_wait(asio::redirect_error(asio::use_awaitable, woken));
      if (is_done) break;
      const bool is_gone = co_await connection_.IsPeerGone(request().version());
      if (!is_gone) continue;
      call_.value().entry().Cancel();
      if (workers.Withdraw(ticket)) break;
    }
  }

  asio::awaitable<absl::Status> ReadBody() {
    Call& call = call_.value();
    absl::Status room = call.CheckSize(parser_.content_length().value_or(0), /*is_message=*/false);
    if (!room.ok()) co_return room;
    if (absl::EqualsIgnoreCase(request()[http::field::expect], "100-continue") &&
        request().version() >= 11) {
      const Response go_on(http::status::continue_, 11);
      co_await connection_.Write(go_on, false);
    }
    for (size_t whole_mib = 0; room.ok() && !parser_.is_done();) {
      const boost::system::error_code error = co_await connection_.ParseSome(parser_);
      if (error) co_return BadHttp(error);
      const size_t size = request().body().size();
      room = call.CheckSize(size, /*is_message=*/false);
      if (room.ok()) room = Meter() ? call.Hold(size) : ServerBusy("memory");
      // Time is earned by bytes that have come, and not by a length that is only announced.
      if (std::exchange(whole_mib, size >> 20) < size >> 20) {
        connection_.AllowSeconds(shared_.options.peer_timeout_seconds);
      }
    }
    co_return room;
  }

  bool Meter() {
    const size_t bytes = request().body().size() + response_.body().size();
    return bytes <= kUnmeteredBytes || memory_.GrowTo(bytes);
  }

  void Refuse(const absl::Status& status, const absl::StatusOr<Route>& route) {
    if (!call_) BeginCall(nullptr);
    const bool headers_too_large = !route.ok() && CauseOf(status) == kLimitExceeded.word;
    response_.result(headers_too_large ? 431 : HttpStatusOf(status));
    response_.body() = ErrorJson(status) + "\n";
    response_.body().shrink_to_fit();
    if (absl::IsUnimplemented(status)) response_.set(http::field::allow, route->allowed_methods());
    if (absl::IsUnauthenticated(status)) response_.set(http::field::www_authenticate, "Bearer");
    if (absl::IsResourceExhausted(status)) response_.set(http::field::retry_after, "1");
  }

  HttpConnection& connection_;
  Shared& shared_;
  Quota::Share memory_;
  bool is_past_limit_;
  RequestParser parser_;
  Response response_;
  std::optional<Call> call_;
};

}  // namespace

asio::awaitable<void> ServeHttp(HttpConnection& connection, Shared& shared, Quota& bodies,
                                bool is_past_limit) {
  const int peer_seconds = is_past_limit ? kPastLimitSeconds : shared.options.peer_timeout_seconds;
  connection.AllowSeconds(peer_seconds);
  co_await connection.Handshake();
  for (bool keep_alive = true; keep_alive;) {
    co_await connection.AwaitRequest();
    connection.AllowSeconds(peer_seconds);
    Exchange exchange(connection, shared, bodies, is_past_limit);
    keep_alive = co_await exchange.Run();
    connection.AllowSeconds(keep_alive ? shared.options.idle_timeout_seconds : peer_seconds);
  }
  co_await connection.CloseGently();
}

}  // namespace tablecheck::server
