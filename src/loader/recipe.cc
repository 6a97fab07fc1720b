#include "loader/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "headrace/decoder.h"

namespace headrace {
namespace {

// Plans one image of the column, so that a list that cannot work fails before any is read.
void rehearse(const Column& column, const ColumnRecipe& recipe) {
  const Field& field = column.field;
  if (field.kind != Field::Kind::kImage && field.kind != Field::Kind::kTensor) {
    fail_argument("column '{}' holds {}, which image transforms do not take", column.name,
                  to_string(field));
  }
  if (field.kind == Field::Kind::kTensor && field.shape.ragged()) return;
  ImagePlan plan;
  try {
    if (field.kind == Field::Kind::kImage) {
      plan.reset({4099, 4093}, field.channels, field.dtype);
    } else {
      reset_for_array(plan, field.dtype, field.shape);
    }
    recipe.plan(plan, 0, 0, recipe.transforms.size());
  } catch (const Error& error) {
    // The size that was made up for an image column proves nothing.
    if (error.kind() == ErrorKind::kBadData && field.kind == Field::Kind::kImage) return;
    fail_argument("cannot transform column '{}': {}", column.name, error.what());
  }
}

}  // namespace

void ColumnRecipe::plan(ImagePlan& image, uint64_t key, size_t first, size_t end) const {
  for (size_t i = first; i < end; ++i) {
    Random random(mix(key + mix(first_place + i + 1)));
    try {
      transforms[i]->plan(image, random);
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", transforms[i]->name(), error.what());
    }
  }
}

Recipe::Recipe(const Dataset& dataset, const std::vector<ColumnTransforms>& phases)
    : phases_(std::max<size_t>(phases.size(), 1)) {
  const bool from_host = std::ranges::any_of(
      dataset.columns(), [](const Column& column) { return column.source->needs_host(); });
  if (from_host && (phases.size() < 2 || !phases.front().empty())) {
    fail_argument("the host must fetch this data set's rows before the first transform");
  }
  data_phase_ = from_host ? 1 : 0;
  uint64_t place = 0;
  for (int phase = 0; phase < std::ssize(phases); ++phase) {
    for (const auto& [name, transforms] : phases[phase]) {
      if (transforms.empty()) continue;
      if (std::ranges::find(transforms, nullptr) != transforms.end()) {
        fail_argument("a transform of column '{}' is null", name);
      }
      ColumnRecipe recipe{name, transforms, place};
      place += transforms.size();
      if (phase == data_phase_) {
        recipe.cacheable =
            std::ranges::find_if_not(transforms, &Transform::cacheable) - transforms.begin();
      }
      if (phase == 0) rehearse(dataset.column(name), recipe);
      phases_[phase].push_back(std::move(recipe));
    }
  }
  for (const Column& column : dataset.columns()) by_index_.push_back(named(0, column.name));
}

const ColumnRecipe& Recipe::named(int phase, std::string_view column) const {
  const auto found = std::ranges::find(phases_[phase], column, &ColumnRecipe::name);
  return found == phases_[phase].end() ? none_ : *found;
}

void Recipe::check_has_columns(int phase, const Sample& sample) const {
  for (const ColumnRecipe& recipe : phases_[phase]) {
    if (std::ranges::find(sample, recipe.name, &NamedValue::name) == sample.end()) {
      fail_argument("it has no column '{}' to transform", recipe.name);
    }
  }
}

void reset_for_array(ImagePlan& plan, DType dtype, const Shape& shape, bool transposed) {
  const int64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (shape.size() < 2 || shape.size() > 3 || channels < 1 || channels > kMaxChannels) {
    fail_argument("an image is height x width x 1 to {} channels, but this array is ({})",
                  kMaxChannels, fmt::join(shape, ", "));
  }
  if (dtype == DType::kFloat64) dtype = DType::kFloat32;
  if (dtype != DType::kUint8 && dtype != DType::kUint16 && dtype != DType::kFloat32) {
    fail_argument("transforms take uint8, uint16, float32 and float64 images, not {}",
                  name_of(dtype));
  }
  plan.reset(checked_image_size(shape[1], shape[0]), static_cast<int>(channels), dtype,
             {.transpose = transposed});
}

}  // namespace headrace
