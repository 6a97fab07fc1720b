#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "dataset/sample_reader.h"
#include "loader/batch_builder.h"
#include "loader/follower.h"
#include "loader/job.h"
#include "loader/shared.h"
#include "order/deal.h"
#include "render/image_maker.h"

namespace headrace {

// Does the native work on samples: read, decode, transform, and write into the batch.
// Use one on each thread.
class Worker {
 public:
  explicit Worker(Loader::Shared& shared);

  // Takes each job on until it ends or needs the host. `jobs` start at `first_index` in the batch.
  // Returns the time that it took, and stops early if `cancelled` is set.
  BatchTimes run(std::span<Job> jobs, size_t first_index, const Sampler::Epoch& epoch,
                 BatchBuilder& builder, const std::atomic<bool>& cancelled);

  // Has the stores start on the rows at some positions.
  void expect(Deal::Range positions, const Sampler::Epoch& epoch);
  std::optional<double> take_latency() { return reader_.take_latency(); }

 private:
  // What has been done to a sample before its columns are finished.
  struct Head {
    bool applied = false;
    MemoryCache::Transposed transposed = 0;

    [[nodiscard]] bool is_transposed(size_t column) const {
      return column < 8 * sizeof transposed && (transposed >> column & 1) != 0;
    }
  };

  void settle(Job& job, const Sampler::Epoch& epoch);
  void handle_failure(Job& job, const Error& error);
  void run_phase(Job& job);
  Head fill_cache(Job& job);
  void finish_column(Job& job, size_t column, const Head& head);
  ImagePlan& plan_column(Job& job, size_t column, const Head& head);
  void make_views(Job& job, size_t column, const Head& head);
  Value render_placed(size_t column, const std::string& name);
  ImagePlan& open_image(const NamedValue& column, bool transposed);
  Value place(size_t column, const std::string& name, Value::Kind kind, DType dtype,
              const Shape& shape);

  Loader::Shared& shared_;
  SampleReader reader_;
  ImageMaker images_;
  Follower follower_;
  std::vector<ImagePlan> view_plans_;
  std::vector<size_t> finished_;  // The columns of a sample that need no more work.
  int64_t epoch_ = 0;
  BatchBuilder* builder_ = nullptr;
  size_t index_ = 0;
  double waited_ = 0;  // For the read-ahead.
  // By column, so that the builder's lock is taken once for all jobs.
  std::vector<const BatchBuilder::Stack*> stacks_;
};

}  // namespace headrace
