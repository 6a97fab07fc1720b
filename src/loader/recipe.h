#pragma once

#include <span>
#include <string>
#include <vector>

#include "headrace/loader.h"
#include "loader/targets.h"

namespace headrace {

// One use of one row, as far as transforms can tell.
struct Occasion {
  uint64_t key = 0;
  int64_t epoch = 0;
  bool rehearsal = false;
};

// The transforms of one column in one phase.
struct ColumnRecipe {
  std::string name;
  TransformList transforms;
  uint64_t first_place = 0;  // Among all the loader's transforms; it keys the random numbers.
  size_t cacheable = 0;      // How many at the front the memory cache covers.
  bool leads = false;        // Whether the targets follow it.
  // Each starts from what `transforms` make, and ends with those that stood after the Views.
  std::vector<ColumnRecipe> views = {};

  [[nodiscard]] bool empty() const { return transforms.empty() && views.empty(); }
  // Adds transforms [first, end) to `image`. An Error names the transform.
  void plan(ImagePlan& image, const Occasion& occasion, size_t first = 0,
            size_t end = SIZE_MAX) const;
};

// What is done to each sample and batch. Making one checks the transforms against the schema.
class Recipe {
 public:
  Recipe(const Dataset& dataset, const LoaderOptions& options);

  [[nodiscard]] int last_phase() const { return static_cast<int>(phases_.size()) - 1; }
  // The first phase in which a sample holds its data: after the host, if the host fetches it.
  [[nodiscard]] int data_phase() const { return data_phase_; }
  [[nodiscard]] const std::vector<ColumnRecipe>& phase(int number) const {
    return phases_.at(number);
  }
  [[nodiscard]] const Targets& targets() const { return targets_; }
  // Whether any column leads others or has views.
  [[nodiscard]] bool reshapes() const { return reshapes_; }
  // For the column at `index` of a sample. It is empty if the column has no transforms.
  [[nodiscard]] const ColumnRecipe& of(int phase, size_t index, std::string_view name) const {
    return phase == 0 && index < by_index_.size() ? by_index_[index] : named(phase, name);
  }
  // Throws Error if the host has dropped a column that the phase transforms.
  void check_has_columns(int phase, const Sample& sample) const;

  // `place` is that of the first of `transforms` among all those of batches.
  void transform_batch(std::span<const TransformPtr> transforms, uint64_t place,
                       const Occasion& occasion, std::vector<ValueColumn>& columns) const;

 private:
  [[nodiscard]] const ColumnRecipe& named(int phase, std::string_view column) const;
  void choose_leader(const Dataset& dataset);

  Targets targets_;
  Schema schema_;
  bool planar_;
  std::vector<std::vector<ColumnRecipe>> phases_;
  std::vector<ColumnRecipe> by_index_;  // Of the first phase, where the host has moved no column.
  int data_phase_ = 0;
  bool reshapes_ = false;
  ColumnRecipe none_;
};

// Starts the plan of one view from the finished plan of what all have in common.
void reset_for_view(ImagePlan& view, const ImagePlan& common);

}  // namespace headrace
