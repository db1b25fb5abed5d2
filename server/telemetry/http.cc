#include "server/telemetry/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/thread.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <new>
#include <optional>
#include <stop_token>
#include <utility>

#include "server/address.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

constexpr int kMaxHeaderBytes = 8 << 10;
constexpr int kIdleSeconds = 10;

// libevent goes on reading while it writes a reply, and by itself would keep all that comes.
bufferevent* MakeBuffers(event_base* events, void* /*context*/) {
  bufferevent* buffers = bufferevent_socket_new(events, -1, 0);
  if (buffers != nullptr) bufferevent_setwatermark(buffers, EV_READ, 0, 2 * kMaxHeaderBytes);
  return buffers;
}

int PortOf(evhttp_bound_socket* socket) {
  sockaddr_in6 address = {};  // That of IPv4 has its port in the same place.
  socklen_t size = sizeof(address);
  getsockname(evhttp_bound_socket_get_fd(socket), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

}  // namespace

HttpServer::HttpServer(Handler handler)
    : handler_(std::move(handler)),
      events_(nullptr, event_base_free),
      http_(nullptr, evhttp_free) {}

absl::Status HttpServer::Listen(const std::string& address) {
  event_set_log_callback(
      [](int /*severity*/, const char* text) { spdlog::debug("HTTP: {}", text); });
  evthread_use_pthreads();
  events_.reset(event_base_new());
  if (events_) http_.reset(evhttp_new(events_.get()));
  const std::optional<Endpoint> endpoint = ParseEndpoint(address);
  if (!http_ || !endpoint) return CannotListen(address);

  evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_max_headers_size(http_.get(), kMaxHeaderBytes);
  evhttp_set_max_body_size(http_.get(), 0);
  evhttp_set_timeout(http_.get(), kIdleSeconds);
  evhttp_set_bevcb(http_.get(), MakeBuffers, nullptr);
  evhttp_set_gencb(
      http_.get(),
      [](evhttp_request* request, void* self) { static_cast<HttpServer*>(self)->Respond(request); },
      this);
  evhttp_bound_socket* socket =
      evhttp_bind_socket_with_handle(http_.get(), endpoint->host.c_str(), endpoint->port);
  if (socket == nullptr) return CannotListen(address);
  port_ = PortOf(socket);

  thread_ = std::jthread([events = events_.get()](const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [events] { event_base_loopexit(events, nullptr); });
    event_base_dispatch(events);
  });
  return absl::OkStatus();
}

void HttpServer::Respond(evhttp_request* request) try {
  const char* path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  const Page page = handler_(path != nullptr ? path : "");
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", page.type);
  evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
  if (evhttp_request_get_command(request) == EVHTTP_REQ_GET) {
    evbuffer_add(evhttp_request_get_output_buffer(request), page.body.data(), page.body.size());
  }
  evhttp_send_reply(request, page.status, nullptr, nullptr);
} catch (const std::bad_alloc&) {
  evhttp_send_error(request, HTTP_SERVUNAVAIL, nullptr);
}

}  // namespace vernier::server
