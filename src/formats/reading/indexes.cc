// An index is a file that is named after all that it depends on, and ends in its checksum.

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "base/clock.h"
#include "base/hash.h"
#include "base/tasks.h"
#include "base/waiting.h"
#include "formats/reading/wire.h"
#include "headrace/input.h"
#include "headrace/random.h"

namespace headrace {
namespace {

constexpr uint64_t kIndexVersion = 4;

class IndexShelf {
 public:
  IndexShelf(const Input& input, const OpenOptions& options) : chosen_(!options.index.empty()) {
    const Location& first = input.files[0].location;
    const CacheOptions& cache = first.cache();
    if (chosen_) {
      place_ = std::make_unique<Location>(first.with_settings(options.index));
    } else if (!cache.folder.empty() && cache.size != 0) {
      place_ = std::make_unique<Location>(cache.folder / "indexes");
    }
  }

  // A local stamp has the file's own number, so the name is the same under every mount point.
  [[nodiscard]] std::string path_for(const InputFile& file, const std::string& kind) const {
    if (!place_ || !file.status.lasting) return {};
    const Hash128 key = hash128(
        bytes_of(file.store().remote() ? file.path : file.name()),
        hash64(bytes_of(kind), make_key({kIndexVersion, file.status.size, file.status.stamp})));
    return fmt::format("{}/{:016x}{:016x}.index", place_->path(), key.high, key.low);
  }

  [[nodiscard]] std::optional<Bytes> load(const std::string& path) const try {
    Scratch<uint8_t> room;
    const ByteView stored = place_->store()->read({path}, room);
    const ByteView index = stored.first(stored.size() - std::min(stored.size(), sizeof(uint64_t)));
    if (WireReader(stored.subspan(index.size()), path).get<uint64_t>() != hash64(index)) return {};
    return Bytes(index.begin(), index.end());
  } catch (const Error&) {
    return std::nullopt;
  }

  // Returns false if another process is at it. Without a place to write, each scans for itself.
  bool lease(const std::string& path, std::unique_ptr<Store::Lease>& held) const try {
    place_->store()->make_folder(place_->path());
    held = place_->store()->try_lease(path + ".lease");
    return held != nullptr;
  } catch (const Error&) {
    if (chosen_) throw;
    return true;
  }

  void save(const std::string& path, const Bytes& index) const try {
    const auto upload = place_->store()->upload(path, path + ".draft");
    const uint64_t checksum = hash64(index);
    upload->write(index);
    upload->write(bytes_of_items(std::span(&checksum, 1)));
    upload->replace();
  } catch (const Error&) {
    if (chosen_) throw;
  }

  // Removes the indexes in the cache that were used longest ago, but none of `wanted`.
  void trim(const std::vector<std::string>& wanted) const {
    constexpr uint64_t kMaxBytes = uint64_t{4} << 30;
    if (chosen_ || !place_) return;
    namespace fs = std::filesystem;
    std::error_code ignored;
    for (const std::string& path : wanted)
      fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> files;
    uint64_t total = 0;
    for (const auto& entry : fs::directory_iterator(place_->path(), ignored)) {
      const uint64_t size = entry.file_size(ignored);
      if (ignored || entry.path().extension() != ".index") continue;
      files.emplace_back(entry.last_write_time(ignored), size, entry.path());
      total += size;
    }
    std::ranges::sort(files);
    for (size_t i = 0; total > kMaxBytes && i + wanted.size() < files.size(); ++i) {
      fs::remove(std::get<fs::path>(files[i]), ignored);
      total -= std::get<uint64_t>(files[i]);
    }
  }

 private:
  bool chosen_;
  std::unique_ptr<const Location> place_;  // If null, no index has a path.
};

}  // namespace

std::vector<Bytes> indexes_of(const Input& input, const std::string& kind,
                              const OpenOptions& options, const Scan& scan) {
  const IndexShelf shelf(input, options);
  const size_t count = input.files.size();
  std::vector<std::string> paths;
  int64_t total = 0;
  for (const InputFile& file : input.files) {
    paths.push_back(shelf.path_for(file, kind));
    total += static_cast<int64_t>(file.status.size);
  }
  std::vector<Bytes> indexes(count);
  std::vector<std::atomic<bool>> passed_over(count);
  std::atomic<bool> grew = false;
  const double begun = now();

  // Returns false if another process is making it.
  const auto obtain = [&](size_t i, TaskState& state) {
    const std::string& path = paths[i];
    std::optional<Bytes> kept = path.empty() ? std::nullopt : shelf.load(path);
    std::unique_ptr<Store::Lease> lease;
    if (!kept && !path.empty() && !shelf.lease(path, lease)) return false;
    if (lease) kept = shelf.load(path);
    if (kept) {
      indexes[i] = *std::move(kept);
      state.done += static_cast<int64_t>(input.files[i].status.size);
      return true;
    }
    // A file's times move in ticks, so a change must not fall into the tick that its stamp has.
    constexpr double kTickSeconds = 0.011;
    if (lease) sleep_for(begun + kTickSeconds - now());
    indexes[i] = scan(input.files[i], state.done);
    if (lease) shelf.save(path, indexes[i]);
    grew = true;
    return true;
  };
  const int threads = input.remote() ? kWaitingThreads / 2 : 0;
  for (const bool waits : {false, true}) {
    run_tasks(std::ssize(paths), threads, total, options.progress,
              [&](int64_t i, TaskState& state) {
                if (!waits) passed_over[i] = !obtain(i, state);
                if (waits && !passed_over[i])
                  state.done += static_cast<int64_t>(input.files[i].status.size);
                while (waits && passed_over[i] && !obtain(i, state)) sleep_for(0.05);
              });
  }
  if (grew) shelf.trim(paths);
  return indexes;
}

}  // namespace headrace
