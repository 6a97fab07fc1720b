#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/bytes.h"

namespace headrace {

// Some bytes of a stored object.
struct Extent {
  static constexpr uint64_t kToEnd = UINT64_MAX;

  std::string path;
  uint64_t offset = 0;
  uint64_t size = kToEnd;

  bool operator==(const Extent&) const = default;
};

// A read of more than this is refused, since it would be a sample that no batch can hold.
inline constexpr uint64_t kMaxReadSize = uint64_t{2} << 30;

// Bytes by path and range. Implementations are safe to call from many threads.
class Store {
 public:
  // Gets null, or the reason for the failure.
  using Completion = std::function<void(std::exception_ptr)>;

  enum class EntryKind : uint8_t { kNone, kFile, kFolder };
  struct Listing {
    std::vector<std::string> files;  // Names, in no order.
    std::vector<std::string> folders;
    // The same for two paths that lead to one folder, so that a walk can tell a loop.
    std::string identity;
  };

  struct Status {
    uint64_t size = 0;
    uint64_t stamp = 0;  // Changes when the object does.
  };

  // A new object. Nothing of it is seen until it is finished, and then it is whole and durable.
  // If finishing throws, the object may still have come to be.
  class Upload {
   public:
    virtual ~Upload() = default;
    virtual void write(ByteView bytes) = 0;
    // Finishes it, or returns false if the path is taken.
    [[nodiscard]] virtual bool create() = 0;
    // Finishes it, in place of what is there.
    virtual void replace() = 0;
  };

  // Held until it is destroyed or its process dies.
  class Lease {
   public:
    virtual ~Lease() = default;
  };

  virtual ~Store() = default;

  // Fills `out` and then calls `done`, perhaps on another thread. Both arguments must live until
  // then. Fails if the object is too short.
  virtual void read(const Extent& extent, Scratch<uint8_t>& out, const Completion& done) const = 0;

  // A hint that the extent will soon be read. It neither waits for the bytes nor fails.
  virtual void expect(const Extent& /*extent*/) const {}

  [[nodiscard]] virtual EntryKind kind_of(const std::string& path) const = 0;
  [[nodiscard]] virtual Listing list(const std::string& folder) const = 0;
  [[nodiscard]] virtual Status status(const std::string& path) const = 0;

  // The store may gather the bytes at `draft`, which nobody else uses.
  [[nodiscard]] virtual std::unique_ptr<Upload> upload(const std::string& path,
                                                       const std::string& draft) const = 0;
  // Null if someone holds it.
  [[nodiscard]] virtual std::unique_ptr<Lease> try_lease(const std::string& path) const = 0;
  // With its parents. Returns false if it was there.
  virtual bool make_folder(const std::string& path) const = 0;
  // An object or an empty folder. Returns its size, or nothing if it was not there.
  virtual std::optional<uint64_t> remove(const std::string& path) const = 0;

  // Reads and waits.
  ByteView read_now(const Extent& extent, Scratch<uint8_t>& out) const;
};

// The local file system. Its reads complete before `read` returns.
std::shared_ptr<const Store> file_store();

// The same place, wherever the process goes. Throws Error if it can be no path.
std::string absolute_path(const std::string& path);

}  // namespace headrace
