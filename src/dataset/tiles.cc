// Reading part of an array.

#include <algorithm>

#include "base/buffer_pool.h"
#include "base/fail.h"
#include "headrace/source.h"

namespace headrace {
namespace {

class WholeArray final : public Tiles {
 public:
  using Tiles::Tiles;

  void read(const Box& box, uint8_t* out, size_t stride) const override {
    const size_t item = item_bytes();
    for (size_t y = 0; y < static_cast<size_t>(box.height); ++y) {
      std::copy_n(array().bytes.data() + ((box.y + y) * whole().width + box.x) * item,
                  box.width * item, out + y * stride);
    }
  }
};

}  // namespace

size_t Tiles::item_bytes() const {
  return Shape(std::span(array_.shape.begin() + 2, array_.shape.end())).elements() *
         size_of(array_.dtype);
}

Value Tiles::crop(const Box& box) const {
  if (box.empty() || box.x < 0 || box.y < 0 || box.width > whole().width - box.x ||
      box.height > whole().height - box.y) {
    fail(ErrorKind::kOutOfRange, "a crop of {} x {} at top {}, left {} leaves an array of {} x {}",
         box.height, box.width, box.y, box.x, whole().height, whole().width);
  }
  Shape shape{box.height, box.width};
  for (size_t axis = 2; axis < array_.shape.size(); ++axis) shape.push_back(array_.shape[axis]);
  // Fresh pages would cost a third of the time.
  thread_local BufferPool pool(size_t{8} << 20);
  const size_t bytes = shape.elements() * size_of(array_.dtype);
  const std::shared_ptr<uint8_t> memory = pool.acquire(bytes);
  Value result{array_.kind, array_.dtype, shape, {memory.get(), bytes}, memory};
  read(box, result.writable(), box.width * item_bytes());
  return result;
}

std::shared_ptr<const Tiles> one_tile(Value array) {
  if (!array.is_array() || array.shape.size() < 2) fail_argument("a crop needs two axes or more");
  return std::make_shared<WholeArray>(std::move(array));
}

}  // namespace headrace
