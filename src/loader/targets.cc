#include "loader/targets.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"

namespace headrace {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

// Masks and keypoints are known by their names too, since they can be read in only one way.
Field field_as_target(const Column& column) {
  const Field& field = column.field;
  if (field.kind != Field::Kind::kTensor || field.shape.size() < 2 || field.shape.size() > 3)
    return field;
  if (is_one_of(column.name, {"mask", "masks"})) return Field::mask(field.dtype);
  return column.name == "keypoints" ? Field::keypoints() : field;
}

bool seems_per_object(const std::string& name, const Field& field) {
  if (field.kind == Field::Kind::kMask || field.kind == Field::Kind::kKeypoints) return true;
  return field.kind == Field::Kind::kTensor && field.shape.size() > 0 &&
         (field.shape[0] == Shape::kRagged || is_one_of(name, {"labels", "area", "iscrowd"}));
}

// Empty if the name does not say that it is on the left.
std::string on_the_right(std::string name) {
  if (const size_t at = name.find("left"); at != std::string::npos)
    return name.replace(at, 4, "right");
  if (name.ends_with("_l")) return name.replace(name.size() - 1, 1, "r");
  return name.starts_with('l') ? name.replace(0, 1, "r") : "";
}

std::vector<size_t> partners_of(std::vector<std::string> names) {
  std::ranges::transform(names, names.begin(), lower_case);
  std::vector<size_t> partners(names.size());
  std::iota(partners.begin(), partners.end(), 0);
  for (size_t left = 0; left < names.size(); ++left) {
    const auto right = std::ranges::find(names, on_the_right(names[left]));
    if (right != names.end() && !right->empty())
      std::swap(partners[left], partners[right - names.begin()]);
  }
  return partners;
}

}  // namespace

Targets::Targets(const Dataset& dataset,
                 const std::optional<std::vector<std::string>>& per_object) {
  const Column* boxes = nullptr;
  for (const Column& column : dataset.columns()) {
    if (column.field.kind == Field::Kind::kBoxes && (boxes == nullptr || column.name == "boxes"))
      boxes = &column;
  }
  if (boxes != nullptr) members_.push_back({{boxes->name, boxes->field, true}});
  for (const Column& column : dataset.columns()) {
    if (&column == boxes) continue;
    const Field field = field_as_target(column);
    const bool each =
        boxes != nullptr && (per_object ? std::ranges::count(*per_object, column.name) > 0
                                        : seems_per_object(column.name, field));
    if (each || field.follows_image())
      members_.push_back({{column.name, field, each}, partners_of(field.names)});
  }
  for (const Member& member : members_) {
    if (member.per_object) per_object_.push_back(member.name);
  }
}

const Targets::Member* Targets::find(std::string_view name) const {
  const auto found = std::ranges::find(members_, without_view(name), &Member::name);
  return found == members_.end() ? nullptr : &*found;
}

std::vector<TargetColumn> targets_of(const Dataset& dataset,
                                     const std::optional<std::vector<std::string>>& per_object) {
  const Targets targets(dataset, per_object);
  return {targets.members().begin(), targets.members().end()};
}

void check_boxes_are_declared(const Dataset& dataset) {
  for (const auto& [name, field, source] : dataset.columns()) {
    if (field.kind == Field::Kind::kTensor && field.shape.size() > 0 &&
        is_one_of(name, {"boxes", "box", "bbox", "bboxes"})) {
      fail_argument(
          "the image would move without '{0}'; name their format with "
          "ds.declare({0}=Boxes(\"xyxy\")), "
          "or leave that column out",
          name);
    }
  }
}

}  // namespace headrace
