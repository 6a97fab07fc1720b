#include "ingest/download.h"

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "ingest/guards.h"
#include "store/remote/url.h"

namespace headrace {

void Download::fail(std::string_view why, std::string_view more) {
  if (!reason.empty()) return;
  reason = why;
  detail = more;
}

void Download::aim_at(const std::string& text) {
  constexpr size_t kMaxLength = 16'384;
  // Pages hold URLs with spaces and accents, which browsers send encoded.
  const std::string bare(trimmed(text));
  const size_t path = std::min(bare.find_first_of("/?", bare.find("//") + 2), bare.size());
  std::string encoded = bare.substr(0, path);
  for (const unsigned char byte : std::string_view(bare).substr(path))
    encoded += byte == ' ' || byte > 127 ? fmt::format("%{:02X}", byte)
                                         : std::string(1, static_cast<char>(byte));
  if (encoded.size() > kMaxLength || encoded.find('\0') != std::string::npos)
    return fail("bad_url");
  const UrlParts parsed(encoded, CURLU_NON_SUPPORT_SCHEME);
  if (parsed.fault() != nullptr) return fail("bad_url", parsed.fault());
  if (!parsed.is_http()) return fail("bad_url", "only http and https are fetched");
  url = parsed.part(CURLUPART_URL);
  host = lower_case(parsed.part(CURLUPART_HOST));
}

Attempt::Attempt(CURLM* multi, Download& download, const DownloadOptions& options,
                 const Certificates& certificates)
    : multi_(multi),
      download_(download),
      options_(options),
      easy_(curl_easy_init(), &curl_easy_cleanup) {
  const auto set = [&](CURLoption option, auto value) { set_option(easy_.get(), option, value); };
  set_usual_options(easy_.get(), download.url, certificates);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  if (!options.allow_private) set(CURLOPT_PROXY, "");
  set(CURLOPT_TIMEOUT_MS, std::max(std::lround(1000 * (options.timeout - download.seconds)), 1L));
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
  set(CURLOPT_OPENSOCKETDATA, this);
  set(CURLOPT_HEADERFUNCTION, &take_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, &take_body);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_BUFFERSIZE, 64L << 10);

  if (curl_multi_add_handle(multi_, easy_.get()) != CURLM_OK) throw std::bad_alloc();
}

Attempt::~Attempt() { curl_multi_remove_handle(multi_, easy_.get()); }

long Attempt::status() const {
  long code = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
  return code;
}

// Every connection starts here, with the address that its name has turned out to have.
curl_socket_t Attempt::open_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* to) noexcept
    try {
  Attempt& attempt = *static_cast<Attempt*>(self);
  const DownloadOptions& options = attempt.options_;
  const std::string address = address_text(to->addr);
  if (!options.allow_private && !is_public_address(address) &&
      std::ranges::count(options.allowed_addresses, address) == 0) {
    attempt.refused_ = address;
    return CURL_SOCKET_BAD;
  }
  attempt.opened_ = true;
  const int opened = socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
  if (opened < 0 && errno != EAFNOSUPPORT) attempt.own_fault_ = errno;
  return opened;
} catch (const std::exception&) {
  return CURL_SOCKET_BAD;
}

size_t Attempt::take_header(char* data, size_t /*size*/, size_t count, void* self) noexcept try {
  constexpr size_t kMaxHeaderBytes = 256 << 10;
  Attempt& attempt = *static_cast<Attempt*>(self);
  Download& download = attempt.download_;
  const std::string_view line(data, count);
  const size_t colon = std::min(line.find(':'), count - 1);
  const std::string name = lower_case(line.substr(0, colon));
  const std::string_view value = trimmed(line.substr(colon + 1));
  attempt.received_ += count;
  if (attempt.received_ > kMaxHeaderBytes) download.fail("too_large", "its headers are");
  if (name == "x-robots-tag" && attempt.status() < 400) {
    if (const std::string directive = opt_out_in(value); !directive.empty())
      download.fail("opted_out", directive);
  } else if (name == "content-length" && attempt.status() == 200) {
    const uint64_t size = integer_in(value).value_or(0);
    if (size > attempt.options_.max_bytes) download.fail("too_large", value);
    if (size <= attempt.options_.max_bytes && download.body.size() == 0) {
      download.body.reset(size);  // Makes room.
      download.body.resize(0);
    }
  }
  return download.reason.empty() ? count : 0;
} catch (const std::exception&) {
  static_cast<Attempt*>(self)->own_fault_ = ENOMEM;
  return 0;
}

size_t Attempt::take_body(char* data, size_t /*size*/, size_t count, void* self) noexcept try {
  constexpr uint64_t kMaxIgnoredBytes = 64 << 10;  // Which keeps the connection for the next URL.
  Attempt& attempt = *static_cast<Attempt*>(self);
  if (attempt.status() != 200) return (attempt.received_ += count) > kMaxIgnoredBytes ? 0 : count;
  Scratch<uint8_t>& body = attempt.download_.body;
  const size_t size = body.size();
  if (size + count > attempt.options_.max_bytes) {
    attempt.download_.fail("too_large");
    return 0;
  }
  std::copy_n(data, count, body.resize(size + count) + size);
  return count;
} catch (const std::exception&) {
  static_cast<Attempt*>(self)->own_fault_ = ENOMEM;
  return 0;
}

bool Attempt::finish(CURLcode code) {
  constexpr int kMaxRedirects = 10;
  if (code != CURLE_OK && (own_fault_ != 0 || code == CURLE_SSL_CACERT_BADFILE)) {
    if (own_fault_ == 0) fail(ErrorKind::kIo, "cannot download: {}", error_.data());
    errno = own_fault_;
    fail_system("download from", download_.host);
  }
  double seconds = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_TOTAL_TIME, &seconds);
  download_.seconds += seconds;
  const char* next = nullptr;
  curl_easy_getinfo(easy_.get(), CURLINFO_REDIRECT_URL, &next);
  if (next != nullptr && status() / 100 == 3 && download_.reason.empty()) {
    if (++download_.redirects > kMaxRedirects) download_.fail("http", "too many redirects");
    download_.aim_at(next);
    return download_.reason.empty();
  }
  const char* detail = error_[0] != '\0' ? error_.data() : curl_easy_strerror(code);
  if (!refused_.empty() && !opened_) download_.fail("private_address", refused_);
  if (status() >= 201) download_.fail("http", std::to_string(status()));
  if (code == CURLE_OPERATION_TIMEDOUT) download_.fail("timeout", detail);
  if (code == CURLE_COULDNT_RESOLVE_HOST) download_.fail("unknown_host", detail);
  if (code != CURLE_OK) download_.fail("connection", detail);
  return false;
}

}  // namespace headrace
