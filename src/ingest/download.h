#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <string>

#include "headrace/ingest.h"
#include "store/remote/transfer.h"

namespace headrace {

// One URL on its way, through its redirects.
struct Download {
  int64_t number = 0;
  std::string url = {};
  std::string host = {};
  int redirects = 0;
  double seconds = 0;
  Scratch<uint8_t> body = {};
  std::string reason = {};  // Empty unless it has failed.
  std::string detail = {};

  void fail(std::string_view why, std::string_view more = {});
  // Sets `url` and `host`, or fails.
  void aim_at(const std::string& text);
};

// One request of a download, which runs in a multi handle for as long as this lives.
class Attempt {
 public:
  Attempt(CURLM* multi, Download& download, const DownloadOptions& options,
          const Certificates& certificates);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  [[nodiscard]] CURL* handle() const { return easy_.get(); }
  // Returns true if the download is now aimed at another URL. Throws Error if the fault is the
  // machine's, so that no URL takes the blame.
  bool finish(CURLcode code);

 private:
  static curl_socket_t open_socket(void* self, curlsocktype purpose, curl_sockaddr* to) noexcept;
  static size_t take_header(char* data, size_t size, size_t count, void* self) noexcept;
  static size_t take_body(char* data, size_t size, size_t count, void* self) noexcept;
  [[nodiscard]] long status() const;

  CURLM* multi_;
  Download& download_;
  const DownloadOptions& options_;
  std::string refused_;  // An address.
  bool opened_ = false;
  int own_fault_ = 0;  // An errno.
  uint64_t received_ = 0;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_;
};

}  // namespace headrace
