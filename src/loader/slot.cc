#include "loader/slot.h"

#include <algorithm>

#include "base/clock.h"

namespace headrace {

void Slot::open(const Steps& steps, int64_t step) {
  stage = Stage::kBuilding;
  positions = steps.deal.batch(step);
  jobs.resize(positions.size());
  claimed = ended = 0;
  builder.reset(jobs.size());
  batch = {};
  batch.step = step;
  batch.times.started = now();
}

bool Slot::assemble() {
  const auto failed = std::ranges::find(jobs, Job::Status::kFailed, &Job::status);
  if (failed != jobs.end()) {
    error = failed->error;
    return true;
  }
  batch.size = std::ranges::count(jobs, Job::Status::kDone, &Job::status);
  if (batch.size == 0) return false;
  try {
    for (const Job& job : jobs) {
      batch.skipped.insert(batch.skipped.end(), job.skipped.begin(), job.skipped.end());
    }
    batch.columns = builder.finish(jobs);
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  batch.times.ready = now();
  return true;
}

void Slot::transform(const Loader::Shared& shared, const Steps& steps) {
  const TransformList& transforms = shared.options.batch_transforms;
  if (transforms.empty() || error) return;
  try {
    shared.recipe.transform_batch(transforms, 0, steps.occasion(batch.step), batch.columns);
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  const double start = std::exchange(batch.times.ready, now());
  batch.times.transform += batch.times.ready - start;
}

size_t Slot::batch_bytes() const {
  size_t bytes = 1;
  for (const ValueColumn& column : batch.columns) {
    bytes += column.stacked.bytes.size();
    for (const Value& value : column.list) bytes += value.bytes.size();
  }
  return bytes;
}

size_t Slot::job_bytes() const {
  return jobs.size() * jobs.front().sample.size() * sizeof(NamedValue);
}

}  // namespace headrace
