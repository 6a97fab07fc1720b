#pragma once

#include <curl/curl.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "headrace/bytes.h"
#include "headrace/store.h"

namespace headrace {

struct Request {
  std::string method = "GET";
  std::string url = {};
  std::vector<std::string> headers = {};  // Each "name: value".
  ByteView body = {};
  // The size of the body that is wanted, if it is known.
  std::optional<uint64_t> expected = {};
  std::string user = {};  // "name:password". It goes to no other host.
  bool follows_redirects = false;
};

struct Reply {
  CURLcode fault = CURLE_OK;
  std::string fault_text;
  // Whether the transfer was ended because the body is far larger than was wanted.
  bool too_large = false;
  int status = 0;
  std::map<std::string, std::string, std::less<>> headers;  // By their names in lower case.
  std::string final_url;
  Scratch<uint8_t> body;

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  // Empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const;
  // In seconds since 1970.
  [[nodiscard]] std::optional<int64_t> time_in(std::string_view header_name) const;
};

// Where the certificates to trust are. One of the two is empty.
struct Certificates {
  std::string file;
  std::string folder;

  // `bundle` if it is given, or else what the usual variables name, or else the system's.
  static Certificates find(const std::string& bundle);
};

template <class T>
void set_option(CURL* easy, CURLoption option, T value) {
  if (const CURLcode code = curl_easy_setopt(easy, option, value); code != CURLE_OK)
    fail(ErrorKind::kIo, "libcurl refuses a setting: {}", curl_easy_strerror(code));
}
// Those of every request.
void set_usual_options(CURL* easy, const std::string& url, const Certificates& certificates);

// One try of a request, which runs in a multi handle for as long as this lives.
class Transfer {
 public:
  // The request must outlive it. Make and destroy it under a ForkGuard.
  Transfer(CURLM* multi, const Request& request, const Certificates& certificates);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  [[nodiscard]] bool is(const CURL* handle) const { return handle == easy_.get(); }
  // Of both bodies so far.
  [[nodiscard]] uint64_t bytes_moved() const;
  Reply finish(CURLcode code);

 private:
  static size_t take_header(char* data, size_t size, size_t count, void* self) noexcept;
  static size_t take_body(char* data, size_t size, size_t count, void* self) noexcept;

  CURLM* multi_;
  const Request& request_;
  Reply reply_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, &curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_;
};

}  // namespace headrace
