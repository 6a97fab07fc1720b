// What `open` is made of, for formats that the host reads.

#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "headrace/dataset.h"

namespace headrace {

// A file in the version that was found, or a folder.
struct InputFile {
  Location location;  // Which it was found through.
  std::string path;
  Store::Status status = {};  // All 0 for a folder.

  [[nodiscard]] const Store& store() const { return *location.pinned_store(); }
  [[nodiscard]] std::string_view name() const {
    return std::string_view(path).substr(path.rfind('/') + 1);
  }
  [[nodiscard]] Extent extent(uint64_t offset, uint64_t size) const {
    return {path, offset, size, status.lasting ? status.stamp : 0};
  }
  // The file of that name in the same folder, if there is one.
  [[nodiscard]] std::optional<InputFile> sibling(std::string_view other_name) const;
};

struct Input {
  std::string format;
  std::vector<InputFile> files;  // In order; at least one.

  // Tells these files from others, wherever they are mounted.
  [[nodiscard]] uint64_t fingerprint() const;
  [[nodiscard]] bool remote() const;
};

// Expands globs, brace ranges and folders, and detects the format unless it is given. Throws Error
// if there are no files, or if they could be of several formats.
Input find_input(std::span<const Location> locations, const std::string& format = {});

// A folder may be taken as `find_input` saw it. Throws Error for a format that only the host reads.
Dataset open(const Input& input, const OpenOptions& options = {});

// Reads the columns that `options.schema` names as it says. Their sources are no views.
Dataset apply_schema(const Dataset& dataset, const Input& input, const OpenOptions& options);

// Makes the index of one file, and says how many of its bytes it has passed.
using Scan = std::function<std::vector<uint8_t>(const InputFile& file, std::atomic<int64_t>& done)>;

// The index of each file: kept from before, or made by `scan` on all cores. `kind` names all that
// an index depends on beside its file. Processes that need the same indexes share the work.
std::vector<std::vector<uint8_t>> indexes_of(const Input& input, const std::string& kind,
                                             const OpenOptions& options, const Scan& scan);

// The most bytes that a compressed stream may give.
inline uint64_t inflation_limit(uint64_t compressed) {
  return std::max(uint64_t{1} << 30, 200 * compressed);
}

// A column read as another field: bytes as an image, text or an array, and so on. Its source is no
// view. Throws Error if no value of the one field can be the other.
Column retyped(Column column, const Field& field);
// A column of the arrays in a column of .npy files, whose source is no view.
Column npy_column(const Column& files, Field field);
// The plain bytes of a file that may be gzip.
Value plain_bytes(const InputFile& file);

// Rows of one shape that lie end to end in a file.
SourcePtr file_rows(InputFile file, uint64_t offset, DType dtype, const Shape& shape);

}  // namespace headrace
