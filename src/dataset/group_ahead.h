#pragma once

#include <memory>

#include "dataset/group_span.h"
#include "dataset/read_ahead.h"

namespace headrace {

// Decodes the groups that an order needs, ahead of need, a span of the order at a time. A span ends
// with its window or where memory does, and decodes each of its groups once.
class GroupAhead {
 public:
  // Serves the columns that have the grouping of the data set's traits.
  GroupAhead(Dataset dataset, ReadAhead::Plan plan);
  GroupAhead(const GroupAhead&) = delete;
  GroupAhead& operator=(const GroupAhead&) = delete;
  ~GroupAhead();

  // Waits for the span of an index, and for the pieces of up to `count` indexes from there. Null if
  // the index has no row. Call it from any thread, roughly in order.
  std::shared_ptr<const GroupSpan> span_at(int64_t index, size_t count = 1);
  // Says that `count` indexes from this one on, all of one span, will not be asked for again.
  void release(int64_t index, size_t count = 1);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace headrace
