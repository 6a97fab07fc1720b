#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "headrace/location.h"
#include "headrace/schema.h"
#include "headrace/source.h"
#include "headrace/value.h"
#include "headrace/versions.h"

namespace headrace {

struct Column {
  std::string name;
  Field field;
  SourcePtr source;
};

inline constexpr int64_t kMaxPackedLength = 1 << 24;

struct PackOptions {
  int64_t length = 0;
  std::optional<int64_t> separator = {};  // A token to put after each stored row.
  std::optional<int64_t> pad =
      {};  // Fills the last row. Without it, that row is left out if short.
};

// An immutable table with random access. Copies are cheap, and all calls are thread-safe.
// Views copy no sample and read no payload. Failures are thrown as Error.
class Dataset {
 public:
  // The columns have distinct names and equal sizes.
  explicit Dataset(std::vector<Column> columns);

  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return *columns_; }
  [[nodiscard]] const Column& column(std::string_view name) const;
  [[nodiscard]] const Column* find(std::string_view name) const;
  [[nodiscard]] uint64_t fingerprint() const;
  // Those of the column that costs most to read.
  [[nodiscard]] Source::Traits traits() const;
  [[nodiscard]] const Column& heaviest() const;
  // For messages: the file that holds a row.
  [[nodiscard]] std::string location(int64_t row) const;

  // A row with images as they are stored; see also `read_sample`. Throws SampleError.
  [[nodiscard]] Sample raw(int64_t row) const;
  // A whole column, with images as they are stored. It is a list if a value is missing.
  [[nodiscard]] ValueColumn values(std::string_view name) const;
  // Of each value of a column: its first axis, or its bytes. It reads the column once.
  [[nodiscard]] std::vector<int64_t> lengths(std::string_view name) const;

  // Negative rows count from the end.
  [[nodiscard]] Dataset take(std::vector<int64_t> rows) const;
  [[nodiscard]] Dataset slice(int64_t first, int64_t count, int64_t step = 1) const;
  [[nodiscard]] Dataset select(std::span<const std::string> names) const;
  [[nodiscard]] Dataset rename(const std::map<std::string, std::string>& new_names) const;
  // Adds the column, or replaces the one of its name.
  [[nodiscard]] Dataset with_column(Column column) const;

  // The rows whose integer, class or text is one of those given. A missing one is none of them.
  [[nodiscard]] Dataset filter(std::string_view name, std::span<const int64_t> numbers) const;
  [[nodiscard]] Dataset filter(std::string_view name, std::span<const std::string> texts) const;

  // Disjoint views that cover the data set, each in its order. `fractions` sum to 1. With
  // `stratify`, each value of that column is split in the same proportions.
  [[nodiscard]] std::vector<Dataset> split(std::span<const double> fractions, uint64_t seed = 0,
                                           const std::optional<std::string>& stratify = {}) const;

  // Turns text into a class label, or renumbers one. Without `classes`, they are the sorted names.
  [[nodiscard]] Dataset encode_labels(std::string_view name,
                                      std::optional<std::vector<std::string>> classes = {}) const;

  // One column: the tokens of all rows end to end, cut into rows of one length. It reads `lengths`.
  [[nodiscard]] Dataset pack(std::string_view name, const PackOptions& options) const;

 private:
  std::shared_ptr<const std::vector<Column>> columns_;
  std::shared_ptr<const std::unordered_map<std::string_view, const Column*>> by_name_;
  int64_t size_ = 0;
};

// The rows of one part after another. Class lists that differ are merged by name, in sorted order.
Dataset concat(std::span<const Dataset> parts);

struct OpenOptions {
  // As in docs/formats.md; empty to detect it.
  std::string format = {};
  // How to read columns, such as bytes or paths as images.
  std::map<std::string, Field> schema = {};
  // For a folder: whether its subfolders are classes. Unset, they are if they hold all its images.
  std::optional<bool> labels = {};
  // For a native data set. Unset, it is the newest.
  std::optional<int64_t> version = {};
  // The folder of the images that a COCO file or a column of paths names.
  std::string images = {};
  // A folder or a URL for the indexes, in place of the cache.
  std::string index = {};
  ProgressCallback progress = {};  // Of building them.

  // For text. What is unset is found out, or is an error if that cannot be done.
  std::optional<char> delimiter = {};
  std::optional<char> decimal = {};
  std::optional<bool> header = {};
  std::vector<std::string> names = {};  // Of the columns.
  std::optional<int64_t> skip_rows = {};
  std::string encoding = {};

  // For LMDB: whether its values are Caffe's Datum.
  std::optional<bool> datum = {};
};

// Takes a file, a folder, a glob or a brace range. See also headrace/input.h.
Dataset open(const Location& location, const OpenOptions& options = {});

}  // namespace headrace
