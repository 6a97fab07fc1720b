#include "dataset/group_ahead.h"

#include <algorithm>
#include <list>

#include "dataset/span_crew.h"

namespace headrace {

class GroupAhead::State final : public SpanCrew {
 public:
  State(Dataset dataset, ReadAhead::Plan plan)
      : SpanCrew(plan.reads, plan.begin, plan.end),
        dataset_(std::move(dataset)),
        plan_(std::move(plan)) {
    const Source::Traits traits = dataset_.traits();
    for (size_t i = 0; i < dataset_.columns().size(); ++i) {
      if (dataset_.columns()[i].source->traits().grouping == traits.grouping) columns_.push_back(i);
    }
    // Less than a group would save no memory, and decode it again and again.
    const std::vector<int64_t> starts = dataset_.heaviest().source->group_starts();
    max_rows_ = static_cast<int64_t>(plan_.memory / 10 * 9 / (traits.row_bytes + kPlaceBytes));
    for (size_t i = 1; i < starts.size(); ++i)
      max_rows_ = std::max(max_rows_, starts[i] - starts[i - 1]);
  }

  std::shared_ptr<const GroupSpan> span_at(int64_t index, size_t count) {
    std::unique_lock lock(mutex_);
    await_plan(index, lock);
    const auto found = find(index);
    if (found == spans_.end() || index < found->values->begin() ||
        found->values->rows(index, 1)[0] < 0)
      return nullptr;
    const Span& span = *found;
    const int64_t end = std::min(index + static_cast<int64_t>(count), span.values->end());
    wait_until(arrived_, lock, [&] {
      if (span.undecoded == 0 || span.values->needs_arranging()) return span.undecoded == 0;
      for (; index < end; ++index) {
        const int32_t piece = span.values->piece_at(index);
        if (piece >= 0 && !span.decoded[piece]) return false;
      }
      return true;
    });
    return span.values;
  }

  void release(int64_t index, size_t count) {
    std::list<Span> ended;  // Freed after the lock, since that may call the host.
    const std::scoped_lock lock(mutex_);
    const auto span = find(index);
    span->left -= static_cast<int64_t>(count);
    if (span->left > 0) return;
    held_ -= span->values->bytes();
    ended.splice(ended.end(), spans_, span);
    call();
  }

 private:
  static constexpr uint64_t kPlaceBytes = 16;
  static constexpr size_t kMaxSpans = 256;

  struct Span {
    std::shared_ptr<GroupSpan> values;
    std::vector<bool> decoded;
    size_t started;
    size_t undecoded;
    int64_t left;  // Rows that are not yet released.
  };

  std::list<Span>::iterator find(int64_t index) {
    return std::ranges::find_if(spans_, [&](const Span& s) { return index < s.values->end(); });
  }

  // The stored and the decoded bytes exist side by side for a while.
  static uint64_t cost_of(const Span& span) { return 2 * span.values->group_bytes(span.started); }

  // The span whose next piece may be started.
  Span* current() {
    const auto span =
        std::ranges::find_if(spans_, [](const Span& s) { return s.started < s.decoded.size(); });
    if (span == spans_.end()) return nullptr;
    const bool fits =
        held_ + reserved_ + (span->started == 0 ? span->values->bytes() : 0) + cost_of(*span) <=
        plan_.memory;
    const bool needed = awaited(span->values->begin()) || span->started > 0;
    return fits || (needed && reserved_ == 0) ? &*span : nullptr;
  }

  // One span is planned beyond those that are begun.
  bool has_work() override {
    return may_plan(spans_.empty() || (spans_.back().started > 0 && spans_.size() < kMaxSpans)) ||
           current() != nullptr;
  }

  void do_work(std::unique_lock<std::mutex>& lock) override {
    Span* span = current();
    if (span == nullptr) return add_span(lock);
    const uint64_t cost = cost_of(*span) + 1;
    const size_t piece = span->started++;
    if (piece == 0) held_ += span->values->bytes();
    reserved_ += cost;
    call();
    lock.unlock();
    span->values->decode(piece, plan_.keeps_groups);
    lock.lock();
    if (span->undecoded == 1 && span->values->needs_arranging()) {
      lock.unlock();
      span->values->arrange(pool_);
      lock.lock();
    }
    reserved_ -= cost;
    span->decoded[piece] = true;
    --span->undecoded;
    arrived_.notify_all();
  }

  void add_span(std::unique_lock<std::mutex>& lock) {
    std::shared_ptr<GroupSpan> values;
    const bool planned = plan_next(lock, [&](int64_t begin) {
      values = std::make_shared<GroupSpan>(
          dataset_, columns_, begin, plan_.rows(begin, std::min(max_rows_, plan_.end - begin)));
      return values->end();
    });
    if (!planned || values->rows_wanted() == 0) return;
    if (values->pieces() == 0) held_ += values->bytes();
    spans_.push_back(
        {values, std::vector<bool>(values->pieces()), 0, values->pieces(), values->rows_wanted()});
  }

  const Dataset dataset_;
  const ReadAhead::Plan plan_;
  std::vector<size_t> columns_;
  int64_t max_rows_;
  BufferPool pool_{plan_.memory / 4};

  std::list<Span> spans_;
  uint64_t held_ = 0;      // By the spans that are begun.
  uint64_t reserved_ = 0;  // For the pieces that are being decoded.
};

GroupAhead::GroupAhead(Dataset dataset, ReadAhead::Plan plan)
    : state_(std::make_shared<State>(std::move(dataset), std::move(plan))) {}

GroupAhead::~GroupAhead() { state_->stop(); }

std::shared_ptr<const GroupSpan> GroupAhead::span_at(int64_t index, size_t count) {
  return state_->span_at(index, count);
}

void GroupAhead::release(int64_t index, size_t count) { state_->release(index, count); }

}  // namespace headrace
