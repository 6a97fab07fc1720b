#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "headrace/bytes.h"

namespace headrace {

// Some bytes of a stored object.
struct Extent {
  static constexpr uint64_t kToEnd = UINT64_MAX;

  std::string path;
  uint64_t offset = 0;
  uint64_t size = kToEnd;
  // That of the object's Status, or 0. To read another version is an error.
  uint64_t stamp = 0;

  // The same bytes of that version.
  [[nodiscard]] Extent in(uint64_t version) const { return {path, offset, size, version}; }
  bool operator==(const Extent&) const = default;
};

// A read of more than this is refused, since it would be a sample that no batch can hold.
inline constexpr uint64_t kMaxReadSize = uint64_t{2} << 30;

// Bytes by path and range. Implementations are safe to call from many threads, and after a fork.
// Every call waits for its result, and throws Error.
class Store {
 public:
  // Gets the index of an extent and its bytes, which are valid during the call.
  using Delivery = std::function<void(size_t index, ByteView bytes)>;

  struct Status {
    uint64_t size = 0;
    uint64_t stamp = 0;  // Changes when the object does. Never 0.
    // False if the object might change without its stamp, so that no cache may keep it for long.
    bool lasting = true;
  };

  enum class EntryKind : uint8_t { kNone, kFile, kFolder };
  struct Entry {
    std::string name;
    Status status = {};  // All 0 unless it comes at no cost.
  };
  struct Listing {
    std::vector<Entry> files;  // In no order.
    std::vector<std::string> folders;
    // The same for two paths that lead to one folder, so that a walk can tell a loop.
    std::string identity;
  };

  // A new object. Nothing of it is seen until it is finished, and then it is whole and durable.
  // If finishing throws, the object may still come to be.
  class Upload {
   public:
    virtual ~Upload() = default;
    virtual void write(ByteView bytes) = 0;
    // Finishes it, or returns false if the path is taken, perhaps by a try whose reply was lost.
    [[nodiscard]] virtual bool create() = 0;
    // Finishes it, in place of what is there.
    virtual void replace() = 0;
  };

  // Held until it is destroyed or its process dies.
  class Lease {
   public:
    virtual ~Lease() = default;
    // Throws Error (kConflict) if the holder was taken for dead.
    virtual void confirm() {}
  };

  virtual ~Store() = default;

  // Whether each read is a request over a network.
  [[nodiscard]] virtual bool remote() const { return false; }

  // Returns the bytes, which live in `out`. Fails if the object is too short.
  virtual ByteView read(const Extent& extent, Scratch<uint8_t>& out) const = 0;
  // The same for whichever version is there, which it tells. The extent is not empty.
  virtual ByteView read_newest(const Extent& extent, Scratch<uint8_t>& out, Status& version) const;
  // In any order. Extents that lie close together share a read.
  virtual void read_many(std::span<const Extent> extents, const Delivery& deliver) const;

  // A hint that the extent will soon be read. It neither waits for the bytes nor fails.
  virtual void expect(const Extent& /*extent*/) const {}

  // A path with a final slash is never a file.
  [[nodiscard]] virtual EntryKind kind_of(const std::string& path) const = 0;
  [[nodiscard]] virtual Listing list(const std::string& folder) const = 0;
  [[nodiscard]] virtual Status status(const std::string& path) const = 0;

  // The rest refuse to work unless the store can be written.

  // The store may gather the bytes at `draft`, which nobody else uses.
  [[nodiscard]] virtual std::unique_ptr<Upload> upload(const std::string& path,
                                                       const std::string& draft) const;
  // Null if someone holds it.
  [[nodiscard]] virtual std::unique_ptr<Lease> try_lease(const std::string& path) const;
  // With its parents. Returns false if it was there.
  virtual bool make_folder(const std::string& path) const;
  // An object, or an empty folder if the path has a final slash. Returns its size, or nothing if it
  // was not there.
  virtual std::optional<uint64_t> remove(const std::string& path) const;
};

// The local file system.
std::shared_ptr<const Store> file_store();

}  // namespace headrace
