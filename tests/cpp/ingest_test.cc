// Python's tests cover what servers do. This one runs the threads where sanitizers can.

#include "headrace/ingest.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <thread>

#include "headrace/decoder.h"
#include "temporary_folder.h"

namespace headrace::testing {
namespace {

// Answers each request on loopback with one body, or with 404 if its path is odd.
class OneFileServer {
 public:
  explicit OneFileServer(std::string_view body) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    EXPECT_EQ(bind(listener_, general, size) | listen(listener_, 64) |
                  getsockname(listener_, general, &size),
              0);
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this, body] { serve(body); });
  }
  OneFileServer(const OneFileServer&) = delete;
  OneFileServer& operator=(const OneFileServer&) = delete;
  ~OneFileServer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  [[nodiscard]] int port() const { return port_; }

 private:
  void serve(std::string_view body) const {
    for (int client = accept(listener_, nullptr, nullptr); client >= 0;
         client = accept(listener_, nullptr, nullptr)) {
      std::array<char, 1024> request{};
      recv(client, request.data(), request.size(), 0);
      const std::string reply =
          fmt::format("HTTP/1.0 {} X\r\n\r\n{}", request[5] == '1' ? 404 : 200, body);
      send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      close(client);
    }
  }

  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  int port_ = 0;
  std::jthread thread_;
};

TEST(Ingest, PartsComeInOrderWithTheirFailures) {
  const Value pixels = Value::allocate(Value::Kind::kImage, DType::kUint8, {8, 8, 3});
  std::fill_n(pixels.writable(), pixels.bytes.size(), 7);
  const Value png = encode_png(pixels);
  const OneFileServer server(text_of(png.bytes));
  std::vector<Value> urls(60);
  for (size_t i = 0; i < urls.size(); ++i) {
    urls[i] =
        Value::copy_of(Value::Kind::kText,
                       bytes_of(fmt::format("http://127.0.0.1:{}/{}/{}", server.port(), i % 2, i)));
  }
  const Dataset table({{"url", Field::text(), list_source(urls)}});
  const TemporaryFolder folder;
  const std::string path = folder.path() / "set";
  Assembly assembly = Assembly::create(path, {{"image", Field::image()}, {"url", Field::text()}});
  Part all;
  int64_t next = 0;
  IngestOptions options;
  options.url_column = "url";
  options.download.allowed_addresses = {"127.0.0.1"};
  options.reencoding.max_side = 4;
  options.threads = 3;
  ingest_urls(
      assembly.ticket(), options,
      {[&] { return next < 3 ? std::optional(table.slice(20 * next++, 20)) : std::nullopt; },
       [&](const Part& part, const std::vector<IngestFailure>& failures) {
         all.insert(all.end(), part.begin(), part.end());
         EXPECT_EQ(failures.size(), 10);
       }});
  assembly.commit(all);
  const ValueColumn kept = open(path).values("url");
  ASSERT_EQ(kept.size(), 30);
  for (int64_t i = 0; i < kept.size(); ++i)
    EXPECT_EQ(text_of(kept[i].bytes), text_of(urls[2 * i].bytes));
}

}  // namespace
}  // namespace headrace::testing
