#include "loader/rehearsal.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "render/image_maker.h"

namespace headrace {
namespace {

// `size` is for a column that does not say. Returns the plan, and then that of each view.
std::vector<ImagePlan> made_up_plans(const Field& field, const ColumnRecipe& recipe, Size size) {
  std::vector<ImagePlan> plans(1 + recipe.views.size());
  Shape shape{size.height, size.width, field.kind == Field::Kind::kImage ? field.channels : 3};
  if (field.kind == Field::Kind::kTensor && !field.shape.ragged()) shape = field.shape;
  reset_for_array(plans[0], field.dtype, shape);
  const Occasion occasion{.rehearsal = true};
  recipe.plan(plans[0], occasion);
  for (size_t i = 0; i < recipe.views.size(); ++i) {
    reset_for_view(plans[i + 1], plans[0]);
    recipe.views[i].plan(plans[i + 1], occasion);
  }
  return plans;
}

void rehearse_column(const Column& column, const ColumnRecipe& recipe) {
  const Field& field = column.field;
  if (field.kind != Field::Kind::kImage && field.kind != Field::Kind::kTensor) {
    fail_argument("column '{}' holds {}, which image transforms do not take{}", column.name,
                  to_string(field), field.follows_image() ? "; it follows its image" : "");
  }
  if (field.kind == Field::Kind::kTensor && field.shape.ragged()) return;
  // A size that was made up proves nothing, unless quite another fails in the same words.
  std::set<std::string> failures;
  for (const Size size : {Size{4099, 4093}, Size{701, 211}}) {
    try {
      made_up_plans(field, recipe, size);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadData || !failures.insert(error.what()).second)
        fail_argument("cannot transform column '{}': {}", column.name, error.what());
    }
  }
}

Value zeros(Value::Kind kind, DType dtype, const Shape& shape) {
  Value value = Value::allocate(kind, dtype, shape);
  std::fill_n(value.writable(), value.bytes.size(), 0);
  return value;
}

// A column of one row.
ValueColumn made_up_column(const Column& column, bool transformed, const LoaderOptions& options) {
  const Field& field = column.field;
  Value row{.kind = Value::Kind::kBytes};
  bool stacks = false;
  if (field.kind == Field::Kind::kImage || transformed) {
    row = zeros(Value::Kind::kImage, DType::kUint8, {3, 3, 3});
    stacks = options.stack_images;
  } else if (field.dense() || field.kind == Field::Kind::kTensor || field.follows_image()) {
    Shape shape = field.kind == Field::Kind::kMask ? Shape{1, 1} : Shape{};
    for (const int64_t extent : field.shape) shape.push_back(extent == Shape::kRagged ? 1 : extent);
    row = zeros(Value::Kind::kArray, field.dtype, shape);
    stacks = field.dense();
  }
  if (!stacks) return {column.name, {}, {row}};
  row.shape = row.shape.stacked(1);
  return {column.name, row, {}};
}

std::string names_in(const TransformList& list) {
  std::vector<std::string> names(list.size());
  std::ranges::transform(list, names.begin(), &Transform::name);
  return list.empty() ? "as it is" : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

void rehearse(const Dataset& dataset, const LoaderOptions& options, const Recipe& recipe) {
  for (const ColumnRecipe& own : recipe.phase(0)) rehearse_column(dataset.column(own.name), own);
  if (options.batch_transforms.empty() || recipe.last_phase() > 0) return;
  std::vector<ValueColumn> columns;
  for (const Column& column : dataset.columns())
    columns.push_back(made_up_column(column, !recipe.of(0, columns.size(), {}).empty(), options));
  try {
    recipe.transform_batch(options.batch_transforms, 0, {.rehearsal = true}, columns);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
  }
}

std::vector<std::string> explain_phase(const Dataset& dataset, const Recipe& recipe, int phase) {
  std::vector<std::string> lines;
  for (const ColumnRecipe& own : recipe.phase(phase)) {
    lines.push_back(fmt::format("{}: {}", own.name, names_in(own.transforms)));
    const Column* column = dataset.find(own.name);
    const bool known =
        column != nullptr && (phase == 0 || column->field.kind == Field::Kind::kImage);
    try {
      const std::vector<ImagePlan> plans =
          made_up_plans(known ? column->field : Field::image(), own, {1600, 1200});
      for (size_t i = 0; i < plans.size(); ++i) {
        if (i > 0)
          lines.push_back(
              fmt::format("  view {}: {}", i - 1, names_in(own.views[i - 1].transforms)));
        for (const std::string& pass : describe(plans[i]))
          lines.push_back(fmt::format("{:{}}{}", "", i > 0 ? 4 : 2, pass));
      }
    } catch (const Error& error) {
      lines.push_back(fmt::format("  no plan for the example: {}", error.what()));
    }
    if (!own.leads) continue;
    std::vector<std::string> names(recipe.targets().members().size());
    std::ranges::transform(recipe.targets().members(), names.begin(), &Targets::Member::name);
    lines.push_back(fmt::format("  followed by {}", fmt::join(names, ", ")));
  }
  return lines;
}

}  // namespace headrace
