#include "dataset/read_ahead.h"

#include <algorithm>
#include <list>

#include "dataset/span_crew.h"
#include "dataset/span_plan.h"
#include "headrace/error.h"

namespace headrace {
namespace {

// What keeping track of a row costs.
constexpr uint64_t kBookkeepingBytes = 256;
constexpr uint64_t kGuessedRowBytes = uint64_t{128} << 10;
// More bytes in flight would only delay those that are needed first.
constexpr uint64_t kFlightBytesEach = uint64_t{512} << 10;

}  // namespace

class ReadAhead::State final : public SpanCrew {
 public:
  State(Dataset dataset, Plan plan)
      : SpanCrew(plan.reads + 1, plan.begin, plan.end),
        dataset_(std::move(dataset)),
        plan_(std::move(plan)),
        traits_(dataset_.traits()),
        row_bytes_(traits_.row_bytes > 0 ? traits_.row_bytes : kGuessedRowBytes),
        // Until sizes are known, few reads are risked.
        allowed_(traits_.row_bytes > 0 ? plan_.reads : 4) {}

  Fetched take(int64_t index) {
    std::unique_lock lock(mutex_);
    await_plan(index, lock);
    const auto span =
        std::ranges::find_if(spans_, [&](const Span& s) { return index < s.plan.end; });
    if (span == spans_.end() || index < span->plan.begin) return {};
    const int32_t number = span->plan.run_of[index - span->plan.begin];
    if (number < 0) return {};
    Run& run = span->runs[number];
    // If memory is full of later rows, this one would never be started.
    wait_until(arrived_, lock, [&] {
      return run.stage == Stage::kEnded ||
             (run.stage == Stage::kQueued && flying_ == 0 && !has_work());
    });
    if (run.stage == Stage::kQueued) run.stage = Stage::kEnded;
    Fetched fetched = std::move(span->rows[index - span->plan.begin]);
    const std::exception_ptr error = run.error;
    held_ -= fetched.bytes + (--run.left == 0 ? run.held : 0);
    if (--span->left == 0) spans_.erase(span);
    call();
    if (error) std::rethrow_exception(error);
    return fetched;
  }

 private:
  enum class Stage : uint8_t { kQueued, kFlying, kEnded };
  struct Run {
    Stage stage = Stage::kQueued;
    size_t left = 0;    // Rows that are not yet taken.
    uint64_t held = 0;  // Bytes that are free only when all are.
    std::exception_ptr error;
  };
  struct Span {
    SpanPlan plan;
    std::vector<Run> runs;
    std::vector<Fetched> rows;
    size_t started = 0;  // Runs.
    size_t left = 0;     // Rows that are not yet taken.
    bool urgent = false;
  };

  // All of these need the lock.

  // The newest span, if it has a run left to start.
  Span* current() {
    if (spans_.empty()) return nullptr;
    Span& span = spans_.back();
    while (span.started < span.runs.size() && span.runs[span.started].stage != Stage::kQueued) {
      ++span.started;
    }
    return span.started < span.runs.size() ? &span : nullptr;
  }

  // A read holds its bytes twice for a moment.
  [[nodiscard]] uint64_t cost_of(const Span& span) const {
    return 2 * span.plan.rows_of(span.started).size() * row_bytes_;
  }

  // Whether its next run would only take time from what is needed first. Files are not read further
  // ahead than the takers have come, beyond those that hide the latency.
  [[nodiscard]] bool comes_later(const Span& span) const {
    if (traits_.packed) return urgent_flying_ > 0 && !span.urgent;
    const int64_t distance =
        span.plan.begin + span.plan.runs[span.started].first_place - plan_.begin;
    return !awaited(plan_.begin + (distance - 2 * int64_t{plan_.reads}) / 2 - 1);
  }

  bool has_work() override {
    const Span* span = current();
    if (span == nullptr) return may_plan(spans_.size() < kMaxSpans);
    if (comes_later(*span)) return false;
    return held_ + reserved_ == 0 ||
           (flying_ < allowed_ && held_ + reserved_ + cost_of(*span) <= plan_.memory &&
            reserved_ / 2 < plan_.reads * kFlightBytesEach);
  }

  void do_work(std::unique_lock<std::mutex>& lock) override {
    Span* span = current();
    return span != nullptr ? fetch_run(*span, lock) : add_span(lock);
  }

  void add_span(std::unique_lock<std::mutex>& lock) {
    Span span;
    const bool planned = plan_next(lock, [&, row_bytes = row_bytes_](int64_t begin) {
      // The rest of the memory lets the next span begin before this one has ended.
      const uint64_t rows = plan_.memory / 5 * 4 / (row_bytes + kBookkeepingBytes);
      span.urgent = begin == plan_.begin && plan_.urgent > 0 && traits_.packed && traits_.remote;
      span.plan = plan_span(dataset_, plan_, begin,
                            span.urgent ? std::min<uint64_t>(rows, plan_.urgent) : rows, row_bytes);
      span.left = span.plan.rows.size();
      span.rows.resize(span.plan.end - begin);
      span.runs.resize(span.plan.runs.size());
      for (size_t i = 0; i < span.runs.size(); ++i) span.runs[i].left = span.plan.rows_of(i).size();
      return span.plan.end;
    });
    if (planned && span.left > 0) spans_.push_back(std::move(span));
  }

  void fetch_run(Span& span, std::unique_lock<std::mutex>& lock) {
    const uint64_t cost = cost_of(span);
    const size_t number = span.started;
    Run& run = span.runs[number];
    run.stage = Stage::kFlying;
    ++flying_;
    urgent_flying_ += span.urgent ? 1 : 0;
    reserved_ += cost;
    const uint64_t room = plan_.memory - std::min(plan_.memory, held_ + reserved_);
    call();
    lock.unlock();

    const std::span<const int64_t> rows = span.plan.rows_of(number);
    std::vector<Fetched> fetched;
    uint64_t bytes = 0;
    uint64_t held = 0;
    std::exception_ptr error;
    try {
      RunFetcher fetcher(dataset_, rows);
      bytes = fetcher.known_bytes();
      // Rows that are far larger than usual are left to their takers if memory is short.
      if (bytes <= cost + room / 4) {
        fetched = fetcher.fetch();
        held = fetcher.held_bytes();
      }
    } catch (const StoreError&) {
      error = std::current_exception();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the taker finds the row.
    }

    lock.lock();
    if (!fetched.empty()) bytes = 0;
    for (size_t i = 0; i < fetched.size(); ++i) {
      bytes += fetched[i].bytes;
      held_ += fetched[i].bytes;
      span.rows[span.plan.places_of(number)[i]] = std::move(fetched[i]);
    }
    held_ += held;
    run = {Stage::kEnded, run.left, held, error};
    if (bytes + held > 0) row_bytes_ = (7 * row_bytes_ + (bytes + held) / rows.size()) / 8 + 1;
    allowed_ = std::min(allowed_ + 2, plan_.reads);
    --flying_;
    urgent_flying_ -= span.urgent ? 1 : 0;
    reserved_ -= cost;
    arrived_.notify_all();
  }

  // Bounds the bookkeeping for rows that take no memory of their own.
  static constexpr size_t kMaxSpans = 3;

  const Dataset dataset_;
  const Plan plan_;
  const Source::Traits traits_;

  std::list<Span> spans_;
  uint64_t row_bytes_;
  int allowed_;
  int flying_ = 0;
  int urgent_flying_ = 0;
  uint64_t reserved_ = 0;  // For the runs in flight.
  uint64_t held_ = 0;
};

ReadAhead::ReadAhead(Dataset dataset, Plan plan)
    : state_(std::make_shared<State>(std::move(dataset), std::move(plan))) {}

ReadAhead::~ReadAhead() { state_->stop(); }

Fetched ReadAhead::take(int64_t index) { return state_->take(index); }

}  // namespace headrace
