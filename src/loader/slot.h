#pragma once

#include <exception>
#include <vector>

#include "loader/batch_builder.h"
#include "loader/shared.h"
#include "loader/steps.h"

namespace headrace {

// One batch in the making. It is used again and again.
struct Slot {
  enum class Stage : uint8_t { kBuilding, kForHost, kAtHost, kReady };

  explicit Slot(Loader::Shared& shared)
      : builder(shared.dataset, shared.options, shared.recipe.targets(), shared.pool) {}

  void open(const Steps& steps, int64_t step);
  // Forms the batch, or `error`, from the jobs. Returns false if every sample was skipped.
  [[nodiscard]] bool assemble();
  // Applies the transforms of whole batches.
  void transform(const Loader::Shared& shared, const Steps& steps);
  // Of a batch that is done; at least 1.
  [[nodiscard]] size_t batch_bytes() const;
  [[nodiscard]] size_t job_bytes() const;

  Stage stage = Stage::kBuilding;
  Deal::Range positions;
  std::vector<Job> jobs;
  size_t claimed = 0;
  size_t ended = 0;
  BatchBuilder builder;
  Batch batch;
  std::exception_ptr error;
};

}  // namespace headrace
