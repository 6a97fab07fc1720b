#include "store/remote/s3_lease.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "base/clock.h"
#include "base/fail.h"
#include "base/waiting.h"

namespace headrace {
namespace {

constexpr double kRenewSeconds = 30;
constexpr int64_t kExpirySeconds = 300;
constexpr std::string_view kIfAbsent = "If-None-Match: *";

// The same for the processes that can see each other's numbers.
std::string process_space() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code error;
  const std::string space = std::filesystem::read_symlink("/proc/self/ns/pid", error);
  return boot.empty() || error ? "?" : boot + space;
}

bool has_lapsed(const Reply& lease) {
  std::string space;
  pid_t process = 0;
  std::istringstream(std::string(text_of(lease.body.span()))) >> space >> process;
  if (space != "?" && space == process_space() && process > 0) {
    return kill(process, 0) != 0 && errno == ESRCH;
  }
  const std::optional<int64_t> written = lease.time_in("last-modified");
  return written && lease.time_in("date").value_or(0) > *written + kExpirySeconds;
}

struct Claim {
  Claim(std::shared_ptr<const Bucket> given_bucket, std::string given_path)
      : bucket(std::move(given_bucket)), path(std::move(given_path)) {
    std::random_device device;
    text = fmt::format("{} {} {:08x}{:08x}\n", process_space(), getpid(), device(), device());
  }

  [[nodiscard]] Reply get() const { return bucket->send({"read", path}, {404}); }
  [[nodiscard]] bool is_own(const Reply& lease) const {
    return lease.ok() && text_of(lease.body.span()).starts_with(text);
  }
  // Each has another ETag, so that nobody takes over a lease that was renewed since they looked.
  [[nodiscard]] Reply put(std::string_view condition) const {
    const std::string body = fmt::format("{}{}\n", text, now());
    return bucket->send({"write", path, {"PUT", "", {std::string(condition)}, bytes_of(body)}},
                        {404, 412, 501});
  }
  // A refusal may be due to a try whose reply was lost.
  [[nodiscard]] bool put_over(const Reply& lease) const {
    return put(fmt::format("If-Match: {}", lease.header("etag"))).ok() || is_own(get());
  }
  [[nodiscard]] bool renew() const {
    const Reply lease = get();
    return is_own(lease) && put_over(lease);
  }

  std::shared_ptr<const Bucket> bucket;
  std::string path;
  std::string text;
  std::atomic<bool> ended = false;
};

class ObjectLease final : public Store::Lease {
 public:
  // The thread is never joined, since it may be waiting for the host's lock, for credentials.
  explicit ObjectLease(std::shared_ptr<Claim> claim) : claim_(std::move(claim)) {
    std::thread([claim = claim_] {
      const StopScope scope(claim->ended);
      for (bool held = true; held && !claim->ended;) {
        try {
          sleep_for(kRenewSeconds);
          held = claim->renew();
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `confirm` will say.
        }
      }
    }).detach();
  }
  ObjectLease(const ObjectLease&) = delete;
  ObjectLease& operator=(const ObjectLease&) = delete;

  ~ObjectLease() override {
    claim_->ended = true;
    try {
      const Deadline soon(kTidySeconds);
      if (process_ == getpid() && claim_->is_own(claim_->get())) {
        claim_->bucket->send({"remove", claim_->path, {"DELETE"}});
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it lapses by itself.
    }
  }

  void confirm() override {
    if (!claim_->renew()) {
      fail(ErrorKind::kConflict,
           "the lease {} lapsed while its writer was cut off, so gc may have removed its files; "
           "nothing was committed",
           claim_->path);
    }
  }

 private:
  std::shared_ptr<Claim> claim_;
  pid_t process_ = getpid();
};

}  // namespace

std::unique_ptr<Store::Lease> try_lease_object(std::shared_ptr<const Bucket> bucket,
                                               const std::string& path) {
  auto claim = std::make_shared<Claim>(std::move(bucket), path);
  for (Reply made = claim->put(kIfAbsent); !made.ok() && made.status != 501;
       made = claim->put(kIfAbsent)) {
    if (made.status == 404) fail_reply("write", path, made, "the bucket does not exist");
    const Reply lease = claim->get();
    if (!lease.ok()) continue;
    if (claim->is_own(lease) || (has_lapsed(lease) && claim->put_over(lease))) break;
    return nullptr;
  }
  auto lease = std::make_unique<ObjectLease>(claim);
  if (claim->put(kIfAbsent).status != 412) {
    fail(ErrorKind::kIo,
         "cannot write {}: the server lacks conditional create (If-None-Match), without which "
         "commits could overwrite each other; write to a disk, and copy the folder",
         path);
  }
  return lease;
}

}  // namespace headrace
