#pragma once

#include <curl/curl.h>

namespace headrace {

// Lends one of the process's multi handles, each of which keeps its connections between requests.
// They take files, so their number is bounded, and making one of these may wait. A forked process
// gets handles of its own.
class HttpSession {
 public:
  HttpSession();
  HttpSession(const HttpSession&) = delete;
  HttpSession& operator=(const HttpSession&) = delete;
  ~HttpSession();

  [[nodiscard]] CURLM* multi() const { return multi_; }

 private:
  CURLM* multi_ = nullptr;
};

}  // namespace headrace
