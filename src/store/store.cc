#include "headrace/store.h"

#include <condition_variable>
#include <mutex>

namespace headrace {

ByteView Store::read_now(const Extent& extent, Scratch<uint8_t>& out) const {
  struct {
    std::mutex mutex;
    std::condition_variable changed;
    bool done = false;
    std::exception_ptr error;
  } result;
  const Completion completion = [&result](std::exception_ptr error) {
    const std::scoped_lock lock(result.mutex);
    result.error = std::move(error);
    result.done = true;
    result.changed.notify_one();
  };
  read(extent, out, completion);
  std::unique_lock lock(result.mutex);
  result.changed.wait(lock, [&] { return result.done; });
  if (result.error) std::rethrow_exception(result.error);
  return out.span();
}

}  // namespace headrace
