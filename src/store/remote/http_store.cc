#include "store/remote/http_store.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "store/remote/ranges.h"

namespace headrace {
namespace {

// What may stand in a URL as it is.
constexpr std::string_view kUrlSigns = "%:/[]@!$&'()*+,;=?";

std::string without_entities(std::string text) {
  for (const auto& [entity, sign] :
       {std::pair{"&#39;", "'"}, {"&#x27;", "'"}, {"&#43;", "+"}, {"&amp;", "&"}}) {
    for (size_t at = 0; (at = text.find(entity, at)) != std::string::npos; ++at) {
      text.replace(at, std::string_view(entity).size(), sign);
    }
  }
  return text;
}

// The names that a page's links give to the children of `folder`, which is a decoded path with a
// final slash. Those of folders end in a slash too.
std::set<std::string> linked_children(std::string_view page, const std::string& folder) {
  const std::string lower = lower_case(page);
  std::set<std::string> names;
  for (size_t at = 0; (at = lower.find("<a ", at)) != std::string::npos; ++at) {
    const std::string_view tag = std::string_view(lower).substr(at, lower.find('>', at) - at);
    const size_t found = tag.find("href=");
    const size_t start = at + found + 6;
    if (found == std::string_view::npos || start >= page.size()) continue;
    const std::string link = without_entities(
        std::string(page.substr(start, page.find(page[start - 1], start) - start)));
    std::string name = percent_decoded(link);
    if (name.starts_with("./")) name.erase(0, 2);
    if (name.starts_with(folder)) name.erase(0, folder.size());
    const std::string_view bare = std::string_view(name).substr(0, name.find('/'));
    if (link.find_first_of("?#") == std::string::npos && !link.starts_with("mailto:") &&
        !bare.empty() && bare != "." && bare != ".." && name.size() <= bare.size() + 1) {
      names.insert(std::move(name));
    }
    at += tag.size() - 1;
  }
  return names;
}

class HttpStore final : public Store {
 public:
  HttpStore(Url root, const StorageOptions& options)
      : root_(std::move(root)),
        client_(Certificates::find(options.ca_bundle), options.retry_seconds) {}

  [[nodiscard]] bool remote() const override { return true; }

  ByteView read(const Extent& extent, Scratch<uint8_t>& out) const override {
    return extent.size == 0 ? ByteView() : bytes_in(get(extent), extent, root_.origin, out);
  }

  ByteView read_newest(const Extent& extent, Scratch<uint8_t>& out,
                       Status& version) const override {
    Reply reply = get(extent);
    version = reply.ok() ? status_in(reply, root_.origin) : status(extent.path);
    return bytes_in(std::move(reply), extent.in(version.stamp), root_.origin, out);
  }

  [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
    const Reply reply = head(path);
    const std::string_view reached = reply.final_url;
    if (found(reply)) {
      const bool folder =
          path.ends_with('/') || reached.substr(0, reached.find('?')).ends_with('/');
      return folder ? EntryKind::kFolder : EntryKind::kFile;
    }
    if (!path.ends_with('/') && found(head(path + '/'))) return EntryKind::kFolder;
    if (reply.status != 404 && reply.status != 410) fail_reply("open", path, reply);
    return EntryKind::kNone;
  }

  [[nodiscard]] Listing list(const std::string& folder) const override {
    const std::string path = folder.ends_with('/') ? folder : folder + '/';
    const Reply reply = client_.send({"list", folder, [&] { return request_for("GET", path); }});
    if (!reply.ok() || reply.too_large) {
      fail_reply("list", folder, reply, "a folder over HTTP needs a server that gives index pages");
    }
    const Url reached = parse_url(reply.final_url);
    Listing listing{{}, {}, reached.origin + reached.path};
    for (const std::string& name :
         linked_children(text_of(reply.body.span()), percent_decoded(reached.path) + '/')) {
      if (name.ends_with('/')) {
        listing.folders.push_back(name.substr(0, name.size() - 1));
      } else {
        listing.files.push_back({name});
      }
    }
    return listing;
  }

  [[nodiscard]] Status status(const std::string& path) const override {
    const Reply reply = head(path);
    if (!found(reply)) fail_reply("open", path, reply);
    return status_in(reply, root_.origin);
  }

 private:
  // An empty object has no first byte.
  static bool found(const Reply& reply) { return reply.ok() || reply.status == 416; }

  [[nodiscard]] Request request_for(std::string method, std::string_view path) const {
    const std::string root = root_.origin + root_.path;
    size_t given = std::ranges::mismatch(path, root).in1 - path.begin();
    if (given < root.size())
      given = std::max(path.substr(0, given).rfind('/'), root_.origin.size());
    std::string url = percent_encoded(path.substr(0, given), kUrlSigns) +
                      percent_encoded(path.substr(given), "/");
    if (!root_.query.empty()) url += '?' + percent_encoded(root_.query, kUrlSigns);
    return {.method = std::move(method),
            .url = std::move(url),
            .user = root_.user,
            .follows_redirects = true};
  }

  [[nodiscard]] Reply get(const Extent& extent) const {
    Request request = request_for("GET", extent.path);
    ask_for(extent, request);
    Reply reply = client_.send({"read", extent.path, [&] { return request; }, &judge_range});
    if (!found(reply)) fail_reply("read", extent.path, reply);
    return reply;
  }

  // A signed URL allows nothing but GET, and not every answer to HEAD tells the size.
  [[nodiscard]] Reply head(const std::string& path) const {
    Request request = request_for("HEAD", path);
    const HttpClient::Exchange exchange{"open", path, [&] { return request; }};
    Reply reply = client_.send(exchange);
    if (reply.status == 404 || (reply.ok() && !reply.header("content-length").empty()))
      return reply;
    request.method = "GET";
    ask_for({path, 0, 1}, request);
    return client_.send(exchange);
  }

  Url root_;
  HttpClient client_;
};

}  // namespace

std::shared_ptr<const Store> http_store(const Url& root, const StorageOptions& options) {
  return std::make_shared<HttpStore>(root, options);
}

}  // namespace headrace
