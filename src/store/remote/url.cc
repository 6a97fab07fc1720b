#include "store/remote/url.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace headrace {
namespace {

struct CurlFree {
  void operator()(char* text) const { curl_free(text); }
};

constexpr std::string_view kPlainInUrl =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";

}  // namespace

UrlParts::UrlParts(const std::string& text, unsigned flags)
    : url_(curl_url(), &curl_url_cleanup),
      code_(curl_url_set(url_.get(), CURLUPART_URL, text.c_str(), flags)) {}

bool UrlParts::is_http() const {
  const std::string scheme = part(CURLUPART_SCHEME);
  return scheme == "http" || scheme == "https";
}

std::string UrlParts::part(CURLUPart which, unsigned flags) const {
  char* found = nullptr;
  curl_url_get(url_.get(), which, &found, flags);
  const std::unique_ptr<char, CurlFree> owned(found);
  return owned ? found : "";
}

std::string scheme_of(std::string_view text) {
  const size_t end = text.find_first_not_of(kPlainInUrl);
  const bool url = end != std::string_view::npos && text.substr(end).starts_with("://");
  return url ? lower_case(text.substr(0, end)) : "";
}

Url parse_url(const std::string& text) {
  const UrlParts url(text, CURLU_ALLOW_SPACE);
  if (url.fault() != nullptr) fail_argument("the URL is malformed: {}", url.fault());
  if (!url.is_http()) fail_argument("the URL is not http:// or https://");
  Url result{url.part(CURLUPART_SCHEME) + "://" + url.part(CURLUPART_HOST),
             url.part(CURLUPART_PATH), url.part(CURLUPART_USER, CURLU_URLDECODE),
             url.part(CURLUPART_QUERY)};
  if (const std::string port = url.part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT); !port.empty()) {
    result.origin.append(":") += port;
  }
  if (!result.user.empty())
    result.user.append(":") += url.part(CURLUPART_PASSWORD, CURLU_URLDECODE);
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
