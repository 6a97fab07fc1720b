// Writes native data sets. A commit is whole or absent, and each returns its version. Failures are
// thrown as Error.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "headrace/dataset.h"
#include "headrace/error.h"
#include "headrace/versions.h"

namespace headrace {

struct WriteOptions {
  // Whether to check each JPEG to its end and store its seek points, or only read its header.
  bool seek_points = true;
  uint64_t shard_bytes = uint64_t{256} << 20;
};

struct WrittenShard {
  std::string name;
  int64_t rows = 0;
  uint64_t footer_offset = 0;
  uint32_t footer_size = 0;
  uint64_t footer_checksum = 0;
};
// Rows that are stored, but belong to no version yet.
using Part = std::vector<WrittenShard>;

// One commit whose rows other processes write, on any machine that reaches the same path. Each try
// at a part has files of its own, and only the parts that `commit` is given count. So a writer may
// die, or be run twice.
class Assembly {
 public:
  // What a writer needs.
  struct Ticket {
    Location location;
    Schema schema;
    std::string name;
  };

  // As for Writer. With a `name`, a later run of that name may commit the parts of an earlier one.
  static Assembly create(const Location& location, Schema schema, const std::string& name = {});
  static Assembly append(const Location& location);

  Assembly(Assembly&&) noexcept;
  Assembly& operator=(Assembly&&) = delete;
  ~Assembly();

  [[nodiscard]] const Ticket& ticket() const;
  // Takes the parts end to end. Both end the assembly.
  int64_t commit(const Part& shards);
  void abort();

 private:
  struct State;
  explicit Assembly(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Use it from one thread at a time. Many writers may append to one data set at once. Rows that are
// not committed when it is destroyed are discarded.
class Writer {
 public:
  // Refuses a path that holds anything but the remains of a writer that never committed.
  static Writer create(const Location& location, Schema schema, const WriteOptions& options = {});
  static Writer append(const Location& location, const WriteOptions& options = {});
  // It ends with `finish_part` in place of `commit`.
  static Writer part_of(const Assembly::Ticket& assembly, const WriteOptions& options = {});

  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) = delete;
  ~Writer();

  [[nodiscard]] const Schema& schema() const;

  // Both need every column, with the field's own kind and type or else kMissing. What does not fit
  // is refused whole (kInvalidArgument), and the writer stays usable. After any other failure it
  // commits nothing more.
  void add_row(const Sample& row);
  void add_rows(std::span<const ValueColumn> columns);

  // Makes the rows so far a version. If there are none, the version is the one before.
  int64_t commit();
  Part finish_part();
  // Discards the rows so far. The writer commits nothing more.
  void abort();

 private:
  struct State;
  explicit Writer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Rows are those of `version`, or else of the newest; negative ones count from the end. If anything
// but an append has been committed since, both fail (kConflict). Rows that such an append brought
// are kept, and lack the new column.
int64_t delete_rows(const Location& location, std::vector<int64_t> rows,
                    std::optional<int64_t> version = {});
int64_t add_column(const Location& location, const ColumnSpec& column, const ValueColumn& values,
                   std::optional<int64_t> version = {});

// Either of the first two makes images be encoded anew, upright, as JPEG.
struct Reencoding {
  std::optional<int> max_side;  // Alone, it leaves the images that are no larger as they are.
  std::optional<int> quality;   // From 1 to 100; 90 if only `max_side` is given.

  // Throws Error if a number is out of range, or if a column would no longer fit the images.
  void check(const Schema& schema) const;
  // Takes an image file or array. The result may point into `image`.
  [[nodiscard]] Value apply(const Value& image, const Field& field) const;
};

struct ConvertOptions {
  WriteOptions write;
  std::map<std::string, Compression> compression;  // By column; raw for the others.
  Reencoding reencoding;
  bool skip_errors = false;
  int threads = 0;  // 0 for all cores.
  ProgressCallback progress;
};

struct Converted {
  int64_t rows = 0;
  Part part;  // From `convert_part`.
  std::vector<SampleError> skipped;
};

// Copies a data set to version 1 of a native one. After a run that was cut off, it keeps the shards
// whose sources have not changed.
Converted convert(const Dataset& dataset, const Location& location,
                  const ConvertOptions& options = {});
// Copies rows [begin, end) for an assembly, whose schema is theirs and says how to compress them.
Converted convert_part(const Dataset& dataset, int64_t begin, int64_t end,
                       const Assembly::Ticket& assembly, const ConvertOptions& options = {});

}  // namespace headrace
