#include "store/remote/s3_upload.h"

#include <unistd.h>

#include <deque>
#include <future>
#include <pugixml.hpp>
#include <sstream>

#include "base/fail.h"
#include "base/waiting.h"

namespace headrace {
namespace {

// All alike, as R2 demands. S3 takes 10,000 of them.
constexpr size_t kPartBytes = size_t{8} << 20;
constexpr size_t kMaxParts = 10'000;
constexpr size_t kPartsInFlight = 4;

class ObjectUpload final : public Store::Upload {
 public:
  ObjectUpload(std::shared_ptr<const Bucket> bucket, std::string path)
      : bucket_(std::move(bucket)), path_(std::move(path)) {}
  ObjectUpload(const ObjectUpload&) = delete;
  ObjectUpload& operator=(const ObjectUpload&) = delete;

  ~ObjectUpload() override {
    if (process_ != getpid()) {              // The parts' threads are not here to be waited for.
      static_cast<void>(flight_.release());  // NOLINT(bugprone-unused-return-value)
      return;
    }
    flight_->stopped = true;
    flight_->parts.clear();
    if (id_.empty()) return;
    try {
      const Deadline soon(kTidySeconds);
      bucket_->send({"abort the upload of", path_, {"DELETE"}, {{"uploadId", id_}}});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the parts are never seen.
    }
  }

  void write(ByteView bytes) override {
    while (!bytes.empty()) {
      if (pending_.size() == kPartBytes) send_part();
      const ByteView taken = bytes.first(std::min(bytes.size(), kPartBytes - pending_.size()));
      pending_.insert(pending_.end(), taken.begin(), taken.end());
      bytes = bytes.subspan(taken.size());
    }
  }

  bool create() override { return finish({"If-None-Match: *"}); }
  void replace() override { static_cast<void>(finish({})); }

 private:
  struct Flight {
    std::atomic<bool> stopped = false;
    std::deque<std::future<std::string>> parts;  // Each gives its ETag.
  };

  void send_part() {
    if (id_.empty()) {
      id_ = xml_in(bucket_->send({"write", path_, {"POST"}, {{"uploads", ""}}, true}))
                .first_child()
                .child_value("UploadId");
      if (id_.empty()) fail(ErrorKind::kIo, "cannot write {}: the server began no upload", path_);
    }
    while (flight_->parts.size() >= kPartsInFlight) end_part();
    const size_t number = tags_.size() + flight_->parts.size() + 1;
    if (number > kMaxParts) fail_argument("{} is over {} bytes", path_, kMaxParts * kPartBytes);
    flight_->parts.push_back(
        std::async(std::launch::async, [this, number, part = std::move(pending_)] {
          const StopScope scope(flight_->stopped);
          const Bucket::Call call{"write",
                                  path_,
                                  {.method = "PUT", .body = part},
                                  {{"partNumber", std::to_string(number)}, {"uploadId", id_}}};
          return std::string(bucket_->send(call).header("etag"));
        }));
    pending_ = {};
    pending_.reserve(kPartBytes);
  }

  void end_part() {
    while (flight_->parts.front().wait_for(kInterruptPeriod) != std::future_status::ready) {
      check_interrupt();
    }
    std::future<std::string> part = std::move(flight_->parts.front());
    flight_->parts.pop_front();
    tags_.push_back(part.get());
  }

  bool finish(const std::vector<std::string>& conditions) {
    if (id_.empty()) {
      return bucket_->send({"write", path_, {"PUT", "", conditions, pending_}}, {412}).ok();
    }
    send_part();
    while (!flight_->parts.empty()) end_part();
    pugi::xml_document xml;
    pugi::xml_node list = xml.append_child("CompleteMultipartUpload");
    for (size_t i = 0; i < tags_.size(); ++i) {
      pugi::xml_node part = list.append_child("Part");
      part.append_child("PartNumber").text().set(i + 1);
      part.append_child("ETag").text().set(tags_[i].c_str());
    }
    std::ostringstream text;
    xml.save(text, "", pugi::format_raw);
    const Reply reply = bucket_->send({"write",
                                       path_,
                                       {"POST", "", conditions, bytes_of(text.view())},
                                       {{"uploadId", id_}},
                                       true},
                                      {404, 412});
    // The upload is gone if it was finished by a try whose reply was lost, or if it was aborted.
    if (reply.status == 404) bucket_->send({"finish the upload of", path_, {"HEAD"}});
    if (reply.status != 412) id_.clear();
    return reply.ok();
  }

  const std::shared_ptr<const Bucket> bucket_;
  const std::string path_;
  const pid_t process_ = getpid();
  std::string id_;  // Of a multipart upload that is under way.
  std::vector<uint8_t> pending_;
  std::vector<std::string> tags_;
  std::unique_ptr<Flight> flight_ = std::make_unique<Flight>();
};

}  // namespace

std::unique_ptr<Store::Upload> upload_object(std::shared_ptr<const Bucket> bucket,
                                             std::string path) {
  return std::make_unique<ObjectUpload>(std::move(bucket), std::move(path));
}

}  // namespace headrace
