#pragma once

#include <span>
#include <string>
#include <vector>

#include "headrace/loader.h"

namespace headrace {

// The transforms of one column in one phase.
struct ColumnRecipe {
  std::string name;
  TransformList transforms;
  uint64_t first_place = 0;  // Among all the loader's transforms; it keys the random numbers.
  size_t cacheable = 0;      // How many at the front the memory cache covers.

  // Adds transforms [first, end) to `image`. An Error names the transform.
  void plan(ImagePlan& image, uint64_t key, size_t first, size_t end) const;
};

// What is done to each sample. Making one checks the transforms against the schema.
class Recipe {
 public:
  Recipe(const Dataset& dataset, const std::vector<ColumnTransforms>& phases);

  [[nodiscard]] int last_phase() const { return static_cast<int>(phases_.size()) - 1; }
  // The first phase in which a sample holds its data: after the host, if the host fetches it.
  [[nodiscard]] int data_phase() const { return data_phase_; }
  // For the column at `index` of a sample. It has no transforms if the column has none.
  [[nodiscard]] const ColumnRecipe& of(int phase, size_t index, std::string_view name) const {
    return phase == 0 ? by_index_[index] : named(phase, name);
  }
  // Throws Error if the host has dropped a column that the phase transforms.
  void check_has_columns(int phase, const Sample& sample) const;

 private:
  [[nodiscard]] const ColumnRecipe& named(int phase, std::string_view column) const;

  std::vector<std::vector<ColumnRecipe>> phases_;
  std::vector<ColumnRecipe> by_index_;  // Of the first phase, where the host has moved no column.
  int data_phase_ = 0;
  ColumnRecipe none_;
};

// Starts a plan for an array that is an image. Throws Error if it cannot be one.
void reset_for_array(ImagePlan& plan, DType dtype, const Shape& shape, bool transposed = false);

}  // namespace headrace
