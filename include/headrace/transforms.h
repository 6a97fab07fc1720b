#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "headrace/image_plan.h"
#include "headrace/random.h"
#include "headrace/schema.h"

namespace headrace {

// A batch on its way through the transforms that take whole batches. They may write to its values.
struct BatchWork {
  std::vector<ValueColumn>& columns;
  const Schema& schema;                     // Of the data set.
  std::span<const std::string> per_object;  // The boxes, and the columns with a value for each.
  bool planar;                              // Whether images are channels x height x width.
};

// What a transform works on: one of the two, as its level says.
struct Subject {
  ImagePlan* image = nullptr;
  BatchWork* batch = nullptr;
  int64_t epoch = 0;
  // In a rehearsal, a transform tries every step that chance or the epoch might choose.
  bool rehearsal = false;
};

// Each view of a column is named by the column, this mark, and its number from 0.
inline constexpr char kViewMark = '\x1F';
inline std::string_view without_view(std::string_view name) {
  return name.substr(0, name.find(kViewMark));
}

struct Transform;
using TransformPtr = std::shared_ptr<const Transform>;
using TransformList = std::vector<TransformPtr>;

// Safe to run from many threads.
struct Transform {
  enum class Level : uint8_t { kImage, kBatch, kAny };  // Only an empty list suits any.
  struct Traits {
    Level level = Level::kImage;
    // Whether it only makes pixels from pixels, the same way each time, so a cache may keep them.
    bool cacheable = false;
    bool moves = false;  // Whether boxes, masks and keypoints must follow it.
    bool needs_boxes = false;
  };

  std::string name;
  Traits traits;
  // Draws its parameters and says what is to happen to an image, or changes a batch. Throws Error:
  // kBadData if this subject does not suit it, kInvalidArgument if none would.
  std::function<void(const Subject&, Random&)> body;
  TransformList views = {};  // If it has any, each makes a column of its own, and there is no body.

  // Calls `body`, and puts the name in front of an Error.
  void run(const Subject& subject, Random random) const;
};

// The value of a parameter, in the forms that Python has for it.
struct Argument {
  using List = std::vector<Argument>;
  std::variant<std::monostate, bool, int64_t, double, std::string, List, TransformPtr> value;

  Argument() = default;  // None.
  Argument(bool flag) : value(flag) {}
  Argument(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  Argument(double number) : value(number) {}
  Argument(const char* text) : value(std::string(text)) {}
  Argument(std::string text) : value(std::move(text)) {}
  Argument(List list) : value(std::move(list)) {}
  Argument(std::initializer_list<Argument> list) : value(List(list)) {}
  Argument(TransformPtr transform) : value(std::move(transform)) {}
};
using Arguments = std::map<std::string, Argument, std::less<>>;

// Makes one of the transforms in docs/transforms.md:
//   make_transform("RandomResizedCrop", {{"size", 224}, {"scale", {0.2, 1.0}}})
// Throws Error, with the name in front, if an argument is unknown, missing or out of range.
TransformPtr make_transform(std::string_view name, const Arguments& arguments = {});

// All that a transform declares of itself.
struct TransformInfo {
  struct Parameter {
    std::string name;
    std::string annotation;            // In Python's terms.
    std::string takes;                 // The same in words, with the limits.
    std::optional<Argument> fallback;  // Empty if it must be given.
  };

  std::string name;
  std::string family;
  std::string about;
  std::vector<Parameter> parameters;
};
std::vector<TransformInfo> known_transforms();

}  // namespace headrace
