#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "ingest/download.h"
#include "store/file.h"

namespace headrace {

// Keeps many downloads in flight from one thread, the lowest numbers first, with a limit for each
// host. It follows redirects itself, so that the limit holds for where they lead.
class Downloader {
 public:
  using Done = std::function<void(Download&)>;

  Downloader(DownloadOptions options, Done done);
  Downloader(const Downloader&) = delete;
  Downloader& operator=(const Downloader&) = delete;
  ~Downloader();

  // The download is aimed, and lives until it is done.
  void add(Download& download);
  // Starts up to `most` downloads, and serves those in flight for some milliseconds.
  void step(size_t most);
  [[nodiscard]] size_t in_flight() const { return attempts_.size(); }

 private:
  struct Host {
    int turns = 0;  // Taken by downloads that are ready or in flight.
    std::map<int64_t, Download*> waiting;
  };
  struct Flight {
    Download* download;
    std::unique_ptr<Attempt> attempt;
  };

  static int watch(CURL* easy, curl_socket_t socket, int what, void* self, void* known) noexcept;
  static int set_timer(CURLM* multi, long milliseconds, void* self) noexcept;
  void act(curl_socket_t socket, int events);
  void collect();
  void end_turn(const std::string& host);

  const DownloadOptions options_;
  const Done done_;
  const Certificates certificates_;
  const size_t connections_;
  File poller_;
  CURLM* multi_;
  double due_;  // When libcurl wants to be called.
  std::unordered_map<std::string, Host> hosts_;
  std::map<int64_t, Download*> ready_;
  std::unordered_map<CURL*, Flight> attempts_;
};

}  // namespace headrace
