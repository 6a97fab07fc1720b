#include "store/remote/transfer.h"

#include <algorithm>
#include <filesystem>

#include "base/environment.h"
#include "base/fail.h"
#include "base/text.h"

namespace headrace {
namespace {

// A server that ignores Range may still serve an object up to this size, whole for each read.
constexpr uint64_t kMaxUnwantedBytes = uint64_t{16} << 20;

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

std::string_view Reply::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

std::optional<int64_t> Reply::time_in(std::string_view header_name) const {
  const int64_t time = curl_getdate(std::string(header(header_name)).c_str(), nullptr);
  return time < 0 ? std::nullopt : std::optional(time);
}

Certificates Certificates::find(const std::string& bundle) {
  const std::string file =
      bundle.empty() ? variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) : bundle;
  // Each session parses a whole bundle, but looks up only what it needs in Debian's folder.
  constexpr std::string_view kDebianBundle = "/etc/ssl/certs/ca-certificates.crt";
  if (!file.empty() && file != kDebianBundle) return {file, ""};
  if (const std::string folder = variable({"SSL_CERT_DIR"}); file.empty() && !folder.empty()) {
    return {"", folder};
  }
  std::error_code ignored;
  if (std::filesystem::exists(kDebianBundle, ignored)) return {"", "/etc/ssl/certs"};
  for (const char* other : {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::filesystem::exists(other, ignored)) return {other, ""};
  }
  return {"/etc/ssl/cert.pem", ""};
}

void set_usual_options(CURL* easy, const std::string& url, const Certificates& certificates) {
  if (easy == nullptr) throw std::bad_alloc();
  set_option(easy, CURLOPT_URL, url.c_str());
  set_option(easy, CURLOPT_USERAGENT, "headrace");
  set_option(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set_option(easy, CURLOPT_CAINFO, or_null(certificates.file));
  set_option(easy, CURLOPT_CAPATH, or_null(certificates.folder));
  set_option(easy, CURLOPT_NOSIGNAL, 1L);
  set_option(easy, CURLOPT_QUICK_EXIT, 1L);  // Or ending it would wait for a slow name server.
}

Transfer::Transfer(CURLM* multi, const Request& request, const Certificates& certificates)
    : multi_(multi), request_(request), easy_(curl_easy_init(), &curl_easy_cleanup) {
  set_usual_options(easy_.get(), request.url, certificates);
  const auto set = [&](CURLoption option, auto value) { set_option(easy_.get(), option, value); };
  const auto add_header = [&](const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos) {
      fail_argument("the header {} would hold a line break", line.substr(0, line.find(':')));
    }
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  };
  std::ranges::for_each(request.headers, add_header);
  if (request.method == "HEAD") {
    set(CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET") {
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }
  if (request.method == "PUT" || request.method == "POST") {
    set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : text_of(request.body).data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    add_header("Content-Type: application/octet-stream");
    add_header("Expect:");
  }
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_USERPWD, or_null(request.user));
  set(CURLOPT_FOLLOWLOCATION, request.follows_redirects ? 1L : 0L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_REDIR_PROTOCOLS_STR, request.url.starts_with("https") ? "https" : "http,https");
  set(CURLOPT_BUFFERSIZE, 256L << 10);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_HEADERFUNCTION, &take_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, &take_body);
  set(CURLOPT_WRITEDATA, this);
  if (curl_multi_add_handle(multi_, easy_.get()) != CURLM_OK) throw std::bad_alloc();
}

Transfer::~Transfer() { curl_multi_remove_handle(multi_, easy_.get()); }

size_t Transfer::take_header(char* data, size_t /*size*/, size_t count, void* self) noexcept try {
  Reply& reply = static_cast<Transfer*>(self)->reply_;
  const std::string_view line(data, count);
  if (line.starts_with("HTTP/")) {  // After a redirect, only the last reply counts.
    reply.headers.clear();
    reply.status = integer_in<int>(line.substr(line.find(' ') + 1, 3)).value_or(0);
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    reply.headers[lower_case(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }
  return count;
} catch (const std::exception&) {
  return 0;
}

size_t Transfer::take_body(char* data, size_t /*size*/, size_t count, void* self) noexcept try {
  Reply& reply = static_cast<Transfer*>(self)->reply_;
  const std::optional<uint64_t> expected = static_cast<Transfer*>(self)->request_.expected;
  const uint64_t limit = expected ? std::max(*expected, kMaxUnwantedBytes) : kMaxReadSize;
  const size_t size = reply.body.size();
  const uint64_t announced = size > 0 ? 0 : integer_in(reply.header("content-length")).value_or(0);
  reply.too_large = std::max<uint64_t>(announced, size + count) > limit;
  if (reply.too_large) return 0;
  if (announced > 0) reply.body.reset(announced);
  std::copy_n(data, count, reply.body.resize(size + count) + size);
  return count;
} catch (const std::exception&) {
  return 0;
}

uint64_t Transfer::bytes_moved() const {
  curl_off_t sent = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_SIZE_UPLOAD_T, &sent);
  return sent + reply_.body.size();
}

Reply Transfer::finish(CURLcode code) {
  if (code != CURLE_OK && !reply_.too_large) {
    reply_.fault = code;
    reply_.fault_text = error_[0] != '\0' ? error_.data() : curl_easy_strerror(code);
  }
  char* url = nullptr;
  curl_easy_getinfo(easy_.get(), CURLINFO_EFFECTIVE_URL, &url);
  reply_.final_url = url != nullptr ? url : "";
  return std::move(reply_);
}

}  // namespace headrace
