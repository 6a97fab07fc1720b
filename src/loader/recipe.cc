#include "loader/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/fail.h"

namespace headrace {
namespace {

Random random_at(uint64_t key, uint64_t place) { return Random(mix(key + mix(place + 1))); }

bool any_has(const TransformList& list, bool Transform::Traits::* trait) {
  return std::ranges::any_of(list, [&](const TransformPtr& each) { return each->traits.*trait; });
}

void check_level(const TransformList& list, Transform::Level wrong, std::string_view advice) {
  for (const TransformPtr& each : list) {
    if (!each) fail_argument("a transform is null");
    if (each->traits.level == wrong) fail_argument("{} {}", each->name, advice);
  }
}

// `place` is that of the first transform, and is moved past the last.
ColumnRecipe column_recipe(const std::string& name, const TransformList& list, uint64_t& place) {
  const auto is_views = [](const TransformPtr& each) { return !each->views.empty(); };
  const auto views = std::ranges::find_if(list, is_views);
  ColumnRecipe recipe{name, {list.begin(), views}, place};
  place += recipe.transforms.size();
  if (views == list.end()) return recipe;
  if (std::any_of(views + 1, list.end(), is_views)) fail_argument("Views: it cannot follow Views");
  for (const TransformPtr& view : (*views)->views) {
    TransformList own = {view};
    own.insert(own.end(), views + 1, list.end());
    recipe.views.push_back(column_recipe(name, own, place));
  }
  return recipe;
}

}  // namespace

void ColumnRecipe::plan(ImagePlan& image, const Occasion& occasion, size_t first,
                        size_t end) const {
  const Subject subject{&image, nullptr, occasion.epoch, occasion.rehearsal};
  for (size_t i = first; i < std::min(end, transforms.size()); ++i)
    transforms[i]->run(subject, random_at(occasion.key, first_place + i));
}

Recipe::Recipe(const Dataset& dataset, const LoaderOptions& options)
    : targets_(dataset, options.per_object),
      planar_(options.layout == Layout::kNchw),
      phases_(std::max<size_t>(options.phases.size(), 1)) {
  const std::vector<ColumnTransforms>& phases = options.phases;
  const bool from_host = std::ranges::any_of(
      dataset.columns(), [](const Column& column) { return column.source->needs_host(); });
  if (from_host && (phases.size() < 2 || !phases.front().empty())) {
    fail_argument("the host must fetch this data set's rows before the first transform");
  }
  check_level(options.batch_transforms, Transform::Level::kImage,
              "works on samples; put it in transform");
  data_phase_ = from_host ? 1 : 0;
  uint64_t place = 0;
  for (int phase = 0; phase < std::ssize(phases); ++phase) {
    for (const auto& [name, transforms] : phases[phase]) {
      if (transforms.empty()) continue;
      check_level(transforms, Transform::Level::kBatch,
                  "works on batches; put it in batch_transform");
      ColumnRecipe& recipe = phases_[phase].emplace_back(column_recipe(name, transforms, place));
      if (!recipe.views.empty() && phase != last_phase())
        fail_argument("Views: no Python code can follow it; use batch_transform");
      while (phase == data_phase_ && recipe.cacheable < recipe.transforms.size() &&
             transforms[recipe.cacheable]->traits.cacheable) {
        ++recipe.cacheable;
      }
      recipe.leads = any_has(transforms, &Transform::Traits::moves);
      for (const TransformPtr& each : transforms) {
        if (each->traits.needs_boxes && !targets_.has_boxes())
          fail_argument("{}: it needs a column of Boxes", each->name);
      }
    }
  }
  choose_leader(dataset);
  for (const ColumnRecipe& recipe : std::views::join(phases_))
    reshapes_ |= recipe.leads || !recipe.views.empty();
  for (const Column& column : dataset.columns()) {
    by_index_.push_back(named(0, column.name));
    const Targets::Member* target = targets_.find(column.name);
    schema_.push_back({column.name, target != nullptr ? target->field : column.field});
  }
}

std::string leader_among(const Dataset& dataset, const std::set<std::string>& moving,
                         const std::string& follower) {
  if (moving.empty() || dataset.find("image") != nullptr) return "image";
  if (moving.size() > 1) {
    fail_argument("'{}' cannot follow all of {}; rename its own image to 'image'", follower,
                  fmt::join(moving, ", "));
  }
  return *moving.begin();
}

// Of the columns that move, only one keeps `leads`.
void Recipe::choose_leader(const Dataset& dataset) {
  std::set<std::string> moving;
  for (const ColumnRecipe& recipe : std::views::join(phases_)) {
    if (recipe.leads) moving.insert(recipe.name);
  }
  if (moving.empty()) return;
  check_boxes_are_declared(dataset);
  const std::vector<Targets::Member>& members = targets_.members();
  const std::string leader =
      members.empty() ? "image" : leader_among(dataset, moving, members.front().name);
  if (moving.contains(leader)) {
    for (const Targets::Member& member : members) {
      if (member.name != leader && moving.contains(member.name))
        fail_argument("'{}' follows '{}', so it takes no transforms that move it", member.name,
                      leader);
    }
  }
  for (ColumnRecipe& recipe : std::views::join(phases_))
    recipe.leads &= recipe.name == leader && !members.empty() && targets_.find(leader) == nullptr;
}

void Recipe::transform_batch(std::span<const TransformPtr> transforms, uint64_t place,
                             const Occasion& occasion, std::vector<ValueColumn>& columns) const {
  BatchWork batch{columns, schema_, targets_.per_object(), planar_};
  for (const TransformPtr& each : transforms) {
    each->run({nullptr, &batch, occasion.epoch, occasion.rehearsal},
              random_at(occasion.key, place++));
  }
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

void reset_for_view(ImagePlan& view, const ImagePlan& common) {
  if (common.dtype() != DType::kUint8)
    fail_argument("Views: it takes 8-bit pixels; put ToFloat and Normalize after it");
  view.reset(common.size(), common.channels(), DType::kUint8);
}

}  // namespace headrace
