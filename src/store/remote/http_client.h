#pragma once

#include <atomic>
#include <functional>

#include "headrace/error.h"
#include "store/remote/transfer.h"

namespace headrace {

// Sends requests to one server, on kept connections. Safe to call from many threads.
class HttpClient {
 public:
  enum class Verdict : uint8_t { kFinal, kAgainLater, kAgainNow };

  struct Exchange {
    std::string_view action;  // With `subject`, for messages: "read", and a path.
    std::string_view subject;
    std::function<Request()> make;  // Called for each try.
    // For a whole reply that is not a fault by its status alone.
    std::function<Verdict(const Reply&)> judge = {};
  };

  HttpClient(Certificates certificates, double retry_seconds)
      : certificates_(std::move(certificates)), retry_seconds_(retry_seconds) {}

  // Tries again through resets, stalls, short bodies, 429 and 5xx, and throws StoreError when the
  // time for that is up. A read that takes unusually long is sent a second time.
  Reply send(const Exchange& exchange) const;

 private:
  Reply send_once(const Request& request) const;
  [[nodiscard]] bool take_hedge() const;

  Certificates certificates_;
  double retry_seconds_;
  mutable std::atomic<bool> has_answered_ = false;
  mutable std::atomic<double> usual_seconds_ = 0.2;  // Of a read, for each of its `weight_of`.
  mutable std::atomic<double> hedges_ = 16;          // Reads that may be sent twice.
};

// Throws the StoreError that a reply's status stands for.
[[noreturn]] void fail_reply(std::string_view action, std::string_view subject, const Reply& reply,
                             std::string_view detail = {});

}  // namespace headrace
