#pragma once

#include <cstdint>
#include <vector>

#include "headrace/order.h"

namespace headrace {

// Keeps two places: what has been delivered, which a checkpoint records, and where the next pass
// starts. They differ once a pass has begun, since a pass that is left early is not taken up again.
class Progress {
 public:
  struct Place {
    int64_t epoch = 0;
    int64_t position = 0;
    std::vector<Dealing> dealings = {};
  };
  // Names a pass. Only the latest one counts, and not after a jump.
  using Ticket = uint64_t;

  [[nodiscard]] const Place& delivered() const { return delivered_; }
  [[nodiscard]] const Place& next_start() const { return next_start_; }

  // `start` is `next_start`, with this pass's dealing.
  Ticket begin_pass(const Place& start) {
    delivered_ = start;
    next_start_ = {delivered_.epoch + 1, 0};
    begun_ = true;
    return ++ticket_;
  }

  void deliver(Ticket ticket, int64_t position) {
    if (ticket == ticket_) delivered_.position = position;
  }

  void end_pass(Ticket ticket) {
    if (ticket == ticket_) jump({delivered_.epoch + 1, 0});
  }

  void jump(const Place& place) {
    delivered_ = next_start_ = place;
    begun_ = false;
    ++ticket_;
  }

  void set_epoch(int64_t epoch) {
    if (epoch != delivered_.epoch) {
      jump({epoch, 0});
    } else if (begun_) {
      next_start_ = {epoch, 0};  // Holds only if the running pass does not reach its end.
    }
  }

 private:
  Place delivered_;
  Place next_start_;
  bool begun_ = false;
  Ticket ticket_ = 0;
};

}  // namespace headrace
