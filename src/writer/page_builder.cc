#include "writer/page_builder.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/hash.h"

namespace headrace::native {
namespace {

// A random row costs its whole page, so pages are small.
constexpr uint32_t kPageRows = 1024;
constexpr size_t kPageBytes = size_t{32} << 10;

}  // namespace

PageBuilder::PageBuilder(const Field& field)
    : shape_(field.shape), can_be_dense_(dense_bytes(field)), page_{0, can_be_dense_, {}} {}

size_t PageBuilder::add(const Cell& cell) {
  const size_t before = page_.bytes.size();
  if (page_.dense && cell.form == Cell::Form::kMissing) {
    const Bytes values = std::exchange(page_.bytes, {});
    for (size_t row = 0; row < page_.rows; ++row) {
      const size_t size = values.size() / page_.rows;
      add_loosely({.form = Cell::Form::kInline,
                   .shape = shape_,
                   .bytes = ByteView(values).subspan(row * size, size)});
    }
    page_.dense = false;
  }
  if (page_.dense) {
    put_bytes(page_.bytes, cell.bytes);
  } else {
    add_loosely(cell);
  }
  const size_t added = page_.bytes.size() - before + (page_.dense ? 0 : sizeof(uint32_t));
  if (++page_.rows == kPageRows || page_.bytes.size() >= kPageBytes) close_page();
  return added;
}

void PageBuilder::add_all(ByteView values, size_t row_bytes) {
  const size_t page_rows = std::min<size_t>(kPageRows, divide_up(kPageBytes, row_bytes));
  while (!values.empty()) {
    const size_t rows = std::min(page_rows - page_.rows, values.size() / row_bytes);
    put_bytes(page_.bytes, values.first(rows * row_bytes));
    values = values.subspan(rows * row_bytes);
    page_.rows += rows;
    if (page_.rows == page_rows) close_page();
  }
}

void PageBuilder::add_loosely(const Cell& cell) {
  put_cell(page_.bytes, cell);
  ends_.push_back(static_cast<uint32_t>(page_.bytes.size()));
}

void PageBuilder::close_page() {
  const ByteView ends = bytes_of_items(ends_);
  Page& page = pages_.emplace_back(Page{page_.rows, page_.dense, {}});
  page.bytes.reserve(ends.size() + page_.bytes.size());
  put_bytes(page.bytes, ends);
  put_bytes(page.bytes, page_.bytes);
  page_.rows = 0;
  page_.dense = can_be_dense_;
  page_.bytes.clear();
  ends_.clear();
}

std::vector<PageBuilder::Page> PageBuilder::finish() {
  if (page_.rows > 0) close_page();
  return std::move(pages_);
}

}  // namespace headrace::native
