#pragma once

#include <vector>

#include "formats/native/shard.h"

namespace headrace::native {

// Gathers the cells of one column into pages, which stay in memory until the shard ends.
class PageBuilder {
 public:
  struct Page {
    uint32_t rows = 0;
    bool dense = false;
    Bytes bytes;
  };

  explicit PageBuilder(const Field& field);

  // Returns the bytes that the cell takes.
  size_t add(const Cell& cell);
  // The values of some rows of a dense column, end to end, of which none is missing.
  void add_all(ByteView values, size_t row_bytes);
  std::vector<Page> finish();

 private:
  void add_loosely(const Cell& cell);
  void close_page();

  Shape shape_;
  bool can_be_dense_;
  Page page_;
  std::vector<uint32_t> ends_;
  std::vector<Page> pages_;
};

}  // namespace headrace::native
