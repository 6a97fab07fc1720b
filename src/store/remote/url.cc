#include "store/remote/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/fail.h"
#include "base/text.h"

namespace headrace {
namespace {

struct CurlFree {
  void operator()(char* text) const { curl_free(text); }
  void operator()(CURLU* url) const { curl_url_cleanup(url); }
};

constexpr std::string_view kPlainInUrl =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";

}  // namespace

std::string scheme_of(std::string_view text) {
  const size_t end = text.find_first_not_of(kPlainInUrl);
  const bool url = end != std::string_view::npos && text.substr(end).starts_with("://");
  return url ? lower_case(text.substr(0, end)) : "";
}

Url parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, CurlFree> url(curl_url());
  const CURLUcode code = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_ALLOW_SPACE);
  if (code != CURLUE_OK) fail_argument("the URL is malformed: {}", curl_url_strerror(code));
  const auto part = [&](CURLUPart which, unsigned flags = 0) -> std::string {
    char* found = nullptr;
    curl_url_get(url.get(), which, &found, flags);
    const std::unique_ptr<char, CurlFree> owned(found);
    return owned ? found : "";
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") fail_argument("the URL is not http:// or https://");
  Url result{scheme + "://" + part(CURLUPART_HOST), part(CURLUPART_PATH),
             part(CURLUPART_USER, CURLU_URLDECODE), part(CURLUPART_QUERY)};
  if (const std::string port = part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT); !port.empty()) {
    result.origin += ":" + port;
  }
  if (!result.user.empty()) result.user += ":" + part(CURLUPART_PASSWORD, CURLU_URLDECODE);
  while (result.path.ends_with('/')) result.path.pop_back();
  return result;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string result;
  for (const char letter : text) {
    if (kPlainInUrl.find(letter) != std::string_view::npos ||
        kept.find(letter) != std::string_view::npos) {
      result += letter;
    } else {
      result += fmt::format("%{:02X}", static_cast<uint8_t>(letter));
    }
  }
  return result;
}

std::string percent_decoded(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const std::unique_ptr<char, CurlFree> decoded(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size));
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<size_t>(size)};
}

}  // namespace headrace
