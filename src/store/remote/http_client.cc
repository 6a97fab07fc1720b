#include "store/remote/http_client.h"

#include <algorithm>
#include <bit>
#include <list>

#include "base/clock.h"
#include "base/fail.h"
#include "base/forking.h"
#include "base/text.h"
#include "base/waiting.h"
#include "headrace/random.h"
#include "store/remote/sessions.h"

namespace headrace {
namespace {

// A try in which no byte has moved for this long is given up. A server may think long on a write.
constexpr double kReadStallSeconds = 10;
constexpr double kWriteStallSeconds = 60;
// A server that has never answered is more likely misspelt than down.
constexpr double kFirstContactSeconds = 3;

double weight_of(const Request& request) {
  return 1 + static_cast<double>(request.expected.value_or(0)) / (1 << 20);
}

bool will_not_pass(CURLcode fault) {
  return fault == CURLE_PEER_FAILED_VERIFICATION || fault == CURLE_SSL_CACERT_BADFILE ||
         fault == CURLE_UNSUPPORTED_PROTOCOL || fault == CURLE_URL_MALFORMAT ||
         fault == CURLE_TOO_MANY_REDIRECTS;
}

bool may_pass(int status) {
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
}

// The tries of one request that run at once.
struct Tries {
  Tries() = default;
  Tries(const Tries&) = delete;
  Tries& operator=(const Tries&) = delete;
  ~Tries() {
    const ForkGuard guard;
    running.clear();
  }

  // Returns the first sound reply, or the last of the faults.
  std::optional<Reply> advance() {
    const ForkGuard guard;
    int count = 0;
    curl_multi_perform(session.multi(), &count);
    while (const CURLMsg* message = curl_multi_info_read(session.multi(), &count)) {
      const auto ended = std::ranges::find_if(
          running, [&](const Transfer& each) { return each.is(message->easy_handle); });
      Reply reply = ended->finish(message->data.result);
      running.erase(ended);
      if (running.empty() || (reply.fault == CURLE_OK && !may_pass(reply.status))) return reply;
    }
    return std::nullopt;
  }

  [[nodiscard]] uint64_t bytes_moved() const {
    uint64_t bytes = 0;
    for (const Transfer& each : running) bytes += each.bytes_moved();
    return bytes;
  }

  HttpSession session;
  std::list<Transfer> running;
};

}  // namespace

// Each read earns a part of one, so that a server that is slow all round is not swamped.
bool HttpClient::take_hedge() const {
  if (hedges_ < 1) return false;
  hedges_ -= 1;
  return true;
}

Reply HttpClient::send_once(const Request& request) const {
  constexpr double kMinHedgeSeconds = 0.2;
  constexpr double kHedgeFactor = 5;
  const bool reads = request.method == "GET" || request.method == "HEAD";
  std::optional<Request> hedge;  // Marked, so that a server's log can tell it from a repeated read.
  Tries tries;
  const auto begin_try = [&](const Request& sent) {
    const ForkGuard guard;
    tries.running.emplace_back(tries.session.multi(), sent, certificates_);
  };
  begin_try(request);
  const double start = now();
  double hedge_after =
      std::max(kHedgeFactor * usual_seconds_ * weight_of(request), kMinHedgeSeconds);
  double moved_at = start;
  double checked_at = start;
  for (uint64_t moved = 0;;) {
    if (std::optional<Reply> reply = tries.advance()) {
      if (reads && reply->fault == CURLE_OK && reply->ok()) {
        // A stall that a second try has cured says little about the usual.
        const double usual = usual_seconds_;
        usual_seconds_ =
            0.9 * usual + 0.1 * std::min((now() - start) / weight_of(request), 3 * usual);
        if (hedges_ < 32) hedges_ += 0.1;
      }
      return *std::move(reply);
    }
    const double time = now();
    if (const uint64_t bytes = tries.bytes_moved(); std::exchange(moved, bytes) != bytes) {
      moved_at = time;
    }
    if (time - moved_at > (reads ? kReadStallSeconds : kWriteStallSeconds)) {
      Reply stalled;
      stalled.fault = CURLE_OPERATION_TIMEDOUT;
      stalled.fault_text = fmt::format("no byte came for {:.0f} s", time - moved_at);
      return stalled;
    }
    // A large object of unknown size is slow for a good reason, as long as its bytes come.
    const double waited = time - (request.expected ? start : moved_at);
    if (reads && waited > hedge_after && tries.running.size() < 3 && take_hedge()) {
      hedge_after = 2.5 * waited;
      if (!hedge) hedge.emplace(request).headers.emplace_back("Headrace-Hedge: 1");
      begin_try(*hedge);
      continue;
    }
    if (std::chrono::duration<double>(time - checked_at) >= kInterruptPeriod) {
      checked_at = time;
      check_interrupt();
    }
    curl_multi_poll(tries.session.multi(), nullptr, 0, kInterruptPeriod.count(), nullptr);
  }
}

Reply HttpClient::send(const Exchange& exchange) const {
  constexpr double kMaxPauseSeconds = 2;
  std::optional<double> first_fault;
  double pause = 0.02;
  for (int tries = 1;; ++tries) {
    Reply reply = send_once(exchange.make());
    const bool whole = reply.fault == CURLE_OK;
    if (reply.status != 0) has_answered_ = true;
    if (whole && !may_pass(reply.status)) {
      const Verdict verdict = exchange.judge ? exchange.judge(reply) : Verdict::kFinal;
      if (verdict == Verdict::kFinal) return reply;
      if (verdict == Verdict::kAgainNow) continue;
    }
    if (!first_fault) first_fault = now();
    const bool unreachable = reply.fault == CURLE_COULDNT_CONNECT ||
                             reply.fault == CURLE_COULDNT_RESOLVE_HOST ||
                             reply.fault == CURLE_SSL_CONNECT_ERROR;
    const double limit = unreachable && !has_answered_
                             ? std::min(kFirstContactSeconds, retry_seconds_)
                             : retry_seconds_;
    const double left = limit - (now() - *first_fault);
    if (will_not_pass(reply.fault) || left <= 0) {
      const std::string cause = !whole       ? reply.fault_text
                                : reply.ok() ? "the reply was cut short or held an error"
                                             : fmt::format("HTTP {}", reply.status);
      throw StoreError(ErrorKind::kIo,
                       fmt::format("cannot {} {}: {}{}", exchange.action, exchange.subject, cause,
                                   tries > 1 ? fmt::format(", after {} tries", tries) : ""));
    }
    const auto asked = static_cast<double>(integer_in(reply.header("retry-after")).value_or(0));
    const double jitter = Random(std::bit_cast<uint64_t>(now())).uniform(0.5, 1);
    sleep_for(std::min(std::max(pause * jitter, std::min(asked, 10.0)), left));
    pause = std::min(2 * pause, kMaxPauseSeconds);
  }
}

void fail_reply(std::string_view action, std::string_view subject, const Reply& reply,
                std::string_view detail) {
  const bool denied = reply.status == 401 || reply.status == 403;
  const bool absent = reply.status == 404 || reply.status == 410;
  throw StoreError(denied   ? ErrorKind::kPermission
                   : absent ? ErrorKind::kNotFound
                            : ErrorKind::kIo,
                   fmt::format("cannot {} {}: {} (HTTP {}){}{}", action, subject,
                               denied   ? "access denied"
                               : absent ? "not found"
                                        : "refused",
                               reply.status, detail.empty() ? "" : "; ", detail));
}

}  // namespace headrace
