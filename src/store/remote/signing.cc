#include "store/remote/signing.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>

#include "base/fail.h"
#include "base/forking.h"

namespace headrace {
namespace {

using Digest = std::array<uint8_t, 32>;

std::string hexadecimal(const Digest& digest) {
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

Digest hmac(ByteView key, std::string_view text) {
  const ForkGuard guard;
  Digest digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(text).data(),
           text.size(), digest.data(), nullptr) == nullptr) {
    fail(ErrorKind::kIo, "OpenSSL cannot compute an HMAC");
  }
  return digest;
}

}  // namespace

std::string sha256(ByteView bytes) {
  const ForkGuard guard;
  Digest digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    fail(ErrorKind::kIo, "OpenSSL cannot compute a SHA-256");
  }
  return hexadecimal(digest);
}

std::vector<std::string> signature_headers(const Signable& request, const Credentials& credentials,
                                           std::string_view region, std::time_t time) {
  const std::string moment = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(time));
  const std::string_view day = std::string_view(moment).substr(0, 8);
  std::vector<std::string> headers = {fmt::format("host:{}", request.host),
                                      fmt::format("x-amz-content-sha256:{}", request.body_hash),
                                      "x-amz-date:" + moment};
  std::string names = "host;x-amz-content-sha256;x-amz-date";
  if (!credentials.token.empty()) {
    headers.push_back("x-amz-security-token:" + credentials.token);
    names += ";x-amz-security-token";
  }
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n\n{}\n{}", request.method, request.path, request.query,
                  fmt::join(headers, "\n"), names, request.body_hash);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const Digest key = hmac(
      hmac(hmac(hmac(bytes_of("AWS4" + credentials.secret), day), region), "s3"), "aws4_request");
  const Digest signature = hmac(
      key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", moment, scope, sha256(bytes_of(canonical))));
  for (std::string& header : headers) header.insert(header.find(':') + 1, 1, ' ');
  headers.push_back(fmt::format(
      "Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
      credentials.key_id, scope, names, hexadecimal(signature)));
  return headers;
}

}  // namespace headrace
