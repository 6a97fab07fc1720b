#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>
#include <string_view>

namespace headrace {

struct Url {
  std::string origin;  // Such as "https://host:8080".
  std::string path;    // As it was given, with its first slash, or empty.
  // These two may be secrets.
  std::string user;  // "name:password", decoded, or empty.
  std::string query;

  [[nodiscard]] std::string host() const { return origin.substr(origin.find("://") + 3); }
};

// Any URL, as curl reads it under `flags`.
class UrlParts {
 public:
  UrlParts(const std::string& text, unsigned flags);

  // Why it is malformed, or null.
  [[nodiscard]] const char* fault() const {
    return code_ == CURLUE_OK ? nullptr : curl_url_strerror(code_);
  }
  [[nodiscard]] bool is_http() const;
  // Empty if it has none.
  [[nodiscard]] std::string part(CURLUPart which, unsigned flags = 0) const;

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> url_;
  CURLUcode code_;
};

// What stands before "://", in lower case, or empty if the text is no URL.
std::string scheme_of(std::string_view text);
// Takes http:// and https://. Throws an Error that does not repeat the text.
Url parse_url(const std::string& text);

// Encodes all but letters, digits, "-._~" and the characters in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});
std::string percent_decoded(std::string_view text);

}  // namespace headrace
