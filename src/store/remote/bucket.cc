#include "store/remote/bucket.h"

#include <algorithm>
#include <pugixml.hpp>

#include "base/fail.h"
#include "base/forking.h"
#include "store/remote/ranges.h"
#include "store/remote/signing.h"

namespace headrace {
namespace {

using Verdict = HttpClient::Verdict;

// Whether it may be a part of a host's name.
bool is_label(std::string_view text) {
  return !text.empty() &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

// S3 repeats parts of a request in its errors, so only their code is ever shown.
struct S3Error {
  std::string code;
  std::string region;

  explicit S3Error(const Reply& reply) : region(reply.header("x-amz-bucket-region")) {
    const pugi::xml_document xml = xml_in(reply);
    code = xml.child("Error").child_value("Code");
    if (code.size() > 64 || code != percent_encoded(code)) code = "unknown error";
    if (region.empty()) region = xml.child("Error").child_value("Region");
  }

  [[nodiscard]] bool may_pass() const {
    return code == "InternalError" || code == "SlowDown" || code == "ServiceUnavailable" ||
           code == "RequestTimeout" || code == "IncompleteBody" || code == "OperationAborted" ||
           code == "ConditionalRequestConflict";
  }
};

}  // namespace

pugi::xml_document xml_in(const Reply& reply) {
  pugi::xml_document xml;
  if (!xml.load_buffer(reply.body.data(), reply.body.size(),
                       pugi::parse_default | pugi::parse_ws_pcdata_single)) {
    xml.reset();
  }
  return xml;
}

Bucket::Bucket(std::string name, const StorageOptions& options)
    : name_(std::move(name)),
      settings_(options),
      client_(Certificates::find(settings_.options().ca_bundle), options.retry_seconds),
      region_(settings_.options().region) {
  if (name_.empty() || name_ != percent_encoded(name_)) {
    fail_argument("an S3 URL is s3://bucket/key, with only letters, digits and -._ in the bucket");
  }
  if (region_ != percent_encoded(region_)) fail_argument("'{}' is not a region", region_);
  if (!server().empty()) {
    endpoint_ = parse_url(scheme_of(server()).empty() ? "https://" + server() : server());
  }
  const std::string& style = settings_.options().addressing_style;
  if (style != "auto" && style != "path" && style != "virtual") {
    fail_argument("addressing_style must be 'auto', 'path' or 'virtual', not '{}'", style);
  }
  // No certificate covers a name with dots, and other servers seldom have a host for each bucket.
  virtual_host_ = style == "virtual" || (style == "auto" && server().empty() && is_label(name_));
}

std::string Bucket::key_of(const std::string& path) const {
  const size_t slash = path.find('/', std::string_view("s3://").size());
  return slash == std::string::npos ? "" : path.substr(slash + 1);
}

std::string Bucket::region() const {
  const ForkSafeLock lock(mutex_);
  return region_;
}

Request Bucket::prepare(const Call& call, const std::string& region,
                        const std::string& body_hash) const {
  const bool aws = endpoint_.origin.empty();
  std::string host =
      aws ? fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "")
          : endpoint_.host();
  std::string path = endpoint_.path + '/';
  if (virtual_host_) {
    host = name_ + '.' + host;
  } else {
    path += name_ + (call.on_bucket ? "" : "/");
  }
  if (!call.on_bucket) path += percent_encoded(key_of(call.path), "/");
  std::string query;
  for (const auto& [name, value] : call.query) {
    query += fmt::format("{}{}={}", query.empty() ? "" : "&", name, percent_encoded(value));
  }
  Request request = call.request;
  request.url = fmt::format("{}://{}{}{}{}", aws ? "https" : scheme_of(endpoint_.origin), host,
                            path, query.empty() ? "" : "?", query);
  if (const std::optional<Credentials> credentials = settings_.credentials()) {
    std::ranges::move(signature_headers({request.method, host, path, query, body_hash},
                                        *credentials, region, std::time(nullptr)),
                      std::back_inserter(request.headers));
  }
  return request;
}

// A redirect names the bucket's region. It is never followed, so no secret goes to another host.
Reply Bucket::send(const Call& call, std::initializer_list<int> also) const {
  const std::string body_hash = sha256(call.request.body);
  std::string used_region;
  int moves = 0;
  bool renewed = false;
  const auto judge = [&](const Reply& reply) {
    if (reply.ok() && !call.gives_xml) return judge_range(reply);
    const S3Error error(reply);
    if (error.may_pass() || (reply.ok() && !xml_in(reply).first_child()))
      return Verdict::kAgainLater;
    if (reply.ok()) return Verdict::kFinal;
    if (is_label(error.region) && error.region != used_region && ++moves <= 2) {
      const ForkSafeLock lock(mutex_);
      region_ = error.region;
      return Verdict::kAgainNow;
    }
    if ((reply.status == 400 || reply.status == 403) && settings_.credentials() &&
        !std::exchange(renewed, true)) {
      settings_.expire();
      return Verdict::kAgainNow;
    }
    return Verdict::kFinal;
  };
  Reply reply =
      client_.send({call.action, call.path,
                    [&] { return prepare(call, used_region = region(), body_hash); }, judge});
  const bool succeeded = reply.ok() && (!call.gives_xml || S3Error(reply).code.empty());
  if (!succeeded && std::ranges::count(also, reply.status) == 0) fail_call(call, reply);
  return reply;
}

void Bucket::fail_call(const Call& call, const Reply& reply) const {
  std::string detail = S3Error(reply).code;
  const auto add = [&](std::string_view text) {
    detail.append(detail.empty() ? "" : "; ") += text;
  };
  if (reply.status / 100 == 3) add("the server redirects elsewhere; give that as endpoint_url");
  if (reply.status == 403 && !settings_.credentials()) {
    add(settings_.options().anonymous ? "the request was anonymous"
                                      : "no credentials were found; set AWS_ACCESS_KEY_ID and "
                                        "AWS_SECRET_ACCESS_KEY, or install botocore for roles");
  }
  fail_reply(call.action, call.path, reply, detail);
}

}  // namespace headrace
