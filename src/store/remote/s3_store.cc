#include "store/remote/s3_store.h"

#include <algorithm>
#include <pugixml.hpp>

#include "base/fail.h"
#include "store/remote/ranges.h"
#include "store/remote/s3_lease.h"
#include "store/remote/s3_upload.h"

namespace headrace {
namespace {

std::string as_folder(const std::string& path) { return path.ends_with('/') ? path : path + '/'; }

class S3Store final : public Store {
 public:
  explicit S3Store(std::shared_ptr<const Bucket> bucket) : bucket_(std::move(bucket)) {}

  [[nodiscard]] bool remote() const override { return true; }

  ByteView read(const Extent& extent, Scratch<uint8_t>& out) const override {
    return extent.size == 0 ? ByteView() : bytes_in(get(extent), extent, bucket_->server(), out);
  }

  ByteView read_newest(const Extent& extent, Scratch<uint8_t>& out,
                       Status& version) const override {
    Reply reply = get(extent);
    version = reply.ok() ? status_in(reply, bucket_->server()) : status(extent.path);
    return bytes_in(std::move(reply), extent.in(version.stamp), bucket_->server(), out);
  }

  [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
    // Whoever may not list a bucket gets 403 for a key that is absent.
    if (!path.ends_with('/') && !bucket_->key_of(path).empty() &&
        bucket_->send({"open", path, {"HEAD"}}, {400, 403, 404}).ok()) {
      return EntryKind::kFile;
    }
    const pugi::xml_document page = list_page(path, {{"max-keys", "1"}});
    const bool found =
        !page.first_child().child("Contents").empty() || bucket_->key_of(as_folder(path)).empty();
    return found ? EntryKind::kFolder : EntryKind::kNone;
  }

  [[nodiscard]] Listing list(const std::string& folder) const override {
    Listing listing{{}, {}, as_folder(folder)};
    const std::string prefix = bucket_->key_of(listing.identity);
    bool found = prefix.empty();
    for (std::map<std::string, std::string> query = {{"delimiter", "/"}};;) {
      const pugi::xml_document xml = list_page(folder, query);
      const pugi::xml_node page = xml.first_child();
      const auto name_in = [&](std::string key) {
        if (std::string_view(page.child_value("EncodingType")) == "url") {
          std::ranges::replace(key, '+', ' ');
          key = percent_decoded(key);
        }
        if (!key.starts_with(prefix)) fail_listing(folder, "holds keys of another prefix");
        found = true;
        return key.substr(prefix.size());
      };
      for (const pugi::xml_node file : page.children("Contents")) {
        const uint64_t size = file.child("Size").text().as_ullong();
        const std::string_view tag = file.child_value("ETag");
        Entry entry{name_in(file.child_value("Key")),
                    {size, tag.empty() ? 0 : stamp_of(bucket_->server(), tag, size)}};
        // A key with a final slash only marks a folder.
        if (!entry.name.empty() && !entry.name.ends_with('/'))
          listing.files.push_back(std::move(entry));
      }
      for (const pugi::xml_node child : page.children("CommonPrefixes")) {
        const std::string name = name_in(child.child_value("Prefix"));
        if (!name.empty()) listing.folders.push_back(name.substr(0, name.size() - 1));
      }
      if (!page.child("IsTruncated").text().as_bool()) break;
      const std::string token = page.child_value("NextContinuationToken");
      if (std::exchange(query["continuation-token"], token) == token || token.empty()) {
        fail_listing(folder, "is cut short and names no next page");
      }
    }
    if (!found) throw StoreError(ErrorKind::kNotFound, "cannot list " + folder + ": not found");
    std::ranges::sort(listing.folders);  // Two pages may name the same one.
    listing.folders.erase(std::unique(listing.folders.begin(), listing.folders.end()),
                          listing.folders.end());
    return listing;
  }

  [[nodiscard]] Status status(const std::string& path) const override {
    return status_in(bucket_->send({"open", path, {"HEAD"}}), bucket_->server());
  }

  [[nodiscard]] std::unique_ptr<Upload> upload(const std::string& path,
                                               const std::string& /*draft*/) const override {
    return upload_object(bucket_, path);
  }

  [[nodiscard]] std::unique_ptr<Lease> try_lease(const std::string& path) const override {
    return try_lease_object(bucket_, path);
  }

  // An empty object marks it, as S3's console does, so that it is there while it holds nothing.
  bool make_folder(const std::string& path) const override {
    if (kind_of(as_folder(path)) == EntryKind::kFolder) return false;
    bucket_->send({"create", as_folder(path), {"PUT"}});
    return true;
  }

  std::optional<uint64_t> remove(const std::string& path) const override {
    const Reply found = bucket_->send({"remove", path, {"HEAD"}}, {404});
    if (!found.ok()) return std::nullopt;
    if (path.ends_with('/')) {
      const Listing held = list(path);
      if (!held.files.empty() || !held.folders.empty()) {
        fail(ErrorKind::kIo, "cannot remove {}: it is not empty", path);
      }
    }
    bucket_->send({"remove", path, {"DELETE"}}, {404});
    return status_in(found, bucket_->server()).size;
  }

 private:
  [[noreturn]] static void fail_listing(const std::string& folder, std::string_view why) {
    throw StoreError(ErrorKind::kIo, fmt::format("the listing of {} {}", folder, why));
  }

  [[nodiscard]] Reply get(const Extent& extent) const {
    Bucket::Call call{"read", extent.path};
    ask_for(extent, call.request);
    return bucket_->send(call, {416});
  }

  [[nodiscard]] pugi::xml_document list_page(const std::string& folder,
                                             std::map<std::string, std::string> query) const {
    query.insert({{"list-type", "2"},
                  {"encoding-type", "url"},
                  {"prefix", bucket_->key_of(as_folder(folder))}});
    pugi::xml_document xml =
        xml_in(bucket_->send({"list", folder, {}, std::move(query), true, true}));
    if (!xml.child("ListBucketResult")) fail_listing(folder, "is not S3's; check endpoint_url");
    return xml;
  }

  std::shared_ptr<const Bucket> bucket_;
};

}  // namespace

std::shared_ptr<const Store> s3_store(const std::string& url, const StorageOptions& options) {
  const std::string rest = url.substr(std::string_view("s3://").size());
  return std::make_shared<S3Store>(
      std::make_shared<Bucket>(rest.substr(0, rest.find('/')), options));
}

}  // namespace headrace
