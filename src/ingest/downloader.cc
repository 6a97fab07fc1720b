#include "ingest/downloader.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/fail.h"

namespace headrace {
namespace {

// A download may hold two sockets, and as many connections again are kept for reuse.
size_t connections_for(const DownloadOptions& options) {
  constexpr rlim_t kSpareFiles = 256;
  constexpr rlim_t kFilesEach = 3;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t room = std::max(files.rlim_cur, kSpareFiles + kFilesEach) - kSpareFiles;
  return std::min<size_t>(options.connections, room / kFilesEach);
}

}  // namespace

Downloader::Downloader(DownloadOptions options, Done done)
    : options_(std::move(options)),
      done_(std::move(done)),
      certificates_(Certificates::find(options_.ca_bundle)),
      connections_(connections_for(options_)),
      poller_(epoll_create1(EPOLL_CLOEXEC)),
      multi_(!poller_ || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK ? nullptr
                                                                           : curl_multi_init()),
      due_(HUGE_VAL) {
  if (multi_ == nullptr) fail_system("start", "downloads");
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, &watch);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, &set_timer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(connections_));
}

Downloader::~Downloader() {
  attempts_.clear();
  curl_multi_cleanup(multi_);
}

int Downloader::watch(CURL* /*easy*/, curl_socket_t socket, int what, void* self,
                      void* /*known*/) noexcept {
  const int poller = static_cast<Downloader*>(self)->poller_.get();
  epoll_event event{
      ((what & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) | ((what & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U),
      {.fd = socket}};
  if (what == CURL_POLL_REMOVE) {
    epoll_ctl(poller, EPOLL_CTL_DEL, socket, nullptr);
    return 0;
  }
  return epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event) == 0
             ? 0
             : epoll_ctl(poller, EPOLL_CTL_MOD, socket, &event);
}

int Downloader::set_timer(CURLM* /*multi*/, long milliseconds, void* self) noexcept {
  static_cast<Downloader*>(self)->due_ =
      milliseconds < 0 ? HUGE_VAL : now() + static_cast<double>(milliseconds) / 1000;
  return 0;
}

void Downloader::add(Download& download) {
  Host& host = hosts_[download.host];
  const bool has_turn = host.turns < options_.per_host;
  host.turns += has_turn ? 1 : 0;
  (has_turn ? ready_ : host.waiting)[download.number] = &download;
}

void Downloader::end_turn(const std::string& name) {
  Host& host = hosts_.at(name);
  if (!host.waiting.empty()) {
    ready_.insert(host.waiting.extract(host.waiting.begin()));
  } else if (--host.turns == 0) {
    hosts_.erase(name);
  }
}

void Downloader::act(curl_socket_t socket, int events) {
  int running = 0;
  if (const CURLMcode code = curl_multi_socket_action(multi_, socket, events, &running);
      code != CURLM_OK)
    fail(ErrorKind::kIo, "libcurl has failed: {}", curl_multi_strerror(code));
}

void Downloader::step(size_t most) {
  // Starting many at once would leave the first to time out unserved.
  constexpr size_t kBurst = 64;
  constexpr double kLongestWait = 0.01;
  for (most = std::min(most, kBurst);
       most > 0 && !ready_.empty() && attempts_.size() < connections_; --most) {
    Download* download = ready_.extract(ready_.begin()).mapped();
    auto attempt = std::make_unique<Attempt>(multi_, *download, options_, certificates_);
    CURL* handle = attempt->handle();
    attempts_[handle] = {download, std::move(attempt)};
  }
  std::array<epoll_event, 256> events{};
  const double wait = std::clamp(due_ - now(), 0.0, kLongestWait);
  const int count = epoll_wait(poller_.get(), events.data(), events.size(),
                               static_cast<int>(std::ceil(1000 * wait)));
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    const bool readable = (event.events & (EPOLLIN | EPOLLERR | EPOLLHUP)) != 0;
    act(event.data.fd,
        (readable ? CURL_CSELECT_IN : 0) | ((event.events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0));
  }
  if (now() >= due_) {
    due_ = now() + kLongestWait;  // libcurl does not repeat a time that has not changed.
    act(CURL_SOCKET_TIMEOUT, 0);
  }
  collect();
}

void Downloader::collect() {
  int left = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi_, &left)) {
    const CURLcode code = message->data.result;
    Flight flight = std::move(attempts_.extract(message->easy_handle).mapped());
    end_turn(flight.download->host);
    const bool redirected = flight.attempt->finish(code);
    flight.attempt.reset();
    redirected ? add(*flight.download) : done_(*flight.download);
  }
}

}  // namespace headrace
