// A small HTTP server for pages of text.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/status.h"

struct event_base;
struct evhttp;
struct evhttp_request;

namespace vernier::server {

// Answers GET and HEAD. One thread waits for all connections at once, so those that say nothing
// cannot keep a probe from its answer. SIGPIPE must be ignored.
class HttpServer {
 public:
  struct Page {
    int status;
    std::string body;
    const char* type = "text/plain";
  };
  using Handler = std::function<Page(std::string_view path)>;

  explicit HttpServer(Handler handler);

  // On HOST:PORT. Call it at most once. UNAVAILABLE if it cannot.
  absl::Status Listen(const std::string& address);
  int port() const { return port_; }

 private:
  void Respond(evhttp_request* request);

  const Handler handler_;
  int port_ = 0;
  std::unique_ptr<event_base, void (*)(event_base*)> events_;
  std::unique_ptr<evhttp, void (*)(evhttp*)> http_;
  std::jthread thread_;
};

}  // namespace vernier::server
