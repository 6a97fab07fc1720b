#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "store/remote/aws_settings.h"
#include "store/remote/http_client.h"
#include "store/remote/url.h"

namespace pugi {
class xml_document;
}

namespace headrace {

// Sends signed requests to one S3 bucket. Safe to call from many threads.
class Bucket {
 public:
  struct Call {
    std::string_view action;  // For messages.
    std::string path;         // "s3://bucket/key".
    Request request = {};     // Without its URL.
    std::map<std::string, std::string> query = {};
    // Whether the reply is XML, which may be an error in spite of its status.
    bool gives_xml = false;
    bool on_bucket = false;  // Whether the key only serves for messages.
  };

  // Throws Error if the name or the settings cannot be right.
  Bucket(std::string name, const StorageOptions& options);

  // Tells buckets of one name apart.
  [[nodiscard]] const std::string& server() const { return settings_.options().endpoint_url; }
  [[nodiscard]] std::string key_of(const std::string& path) const;

  // Throws StoreError unless the status is 2xx or one of `also`.
  Reply send(const Call& call, std::initializer_list<int> also = {}) const;

 private:
  [[nodiscard]] std::string region() const;
  [[nodiscard]] Request prepare(const Call& call, const std::string& region,
                                const std::string& body_hash) const;
  [[noreturn]] void fail_call(const Call& call, const Reply& reply) const;

  std::string name_;
  AwsSettings settings_;
  HttpClient client_;
  Url endpoint_;  // Empty for AWS's own.
  bool virtual_host_;
  mutable std::mutex mutex_;
  mutable std::string region_;
};

// Empty if the body is not XML.
pugi::xml_document xml_in(const Reply& reply);

}  // namespace headrace
