#pragma once

#include <vector>

#include "loader/targets.h"
#include "render/renderer.h"

namespace headrace {

// Takes the targets of a sample where its image goes. Use one on each thread.
class Follower {
 public:
  // Between two plans of one image, boxes stay as corners, so that no rounding tells the two
  // from one.
  enum class Boxes : uint8_t { kAsDeclared, kCorners };

  explicit Follower(const Targets& targets) : targets_(targets) {}

  // Call it before any transform is added to `image`.
  void track(const Sample& sample, Boxes form, ImagePlan& image);
  // What becomes of one of the sample's values under the finished plan.
  Value moved(const Targets::Member& member, const Value& value, const ImagePlan& image,
              Boxes form);
  // The same for all of its targets, in place.
  void move_all(Sample& sample, const ImagePlan& image, Boxes form);

 private:
  [[nodiscard]] Value kept(const Targets::Member& member, const Value& value,
                           const ImagePlan& image) const;
  Value moved_masks(const Targets::Member& member, const Value& masks, const ImagePlan& image);
  void move_mask(const uint8_t* mask, DType dtype, std::span<const Move> moves, uint8_t* out);

  const Targets& targets_;
  Boxes form_ = Boxes::kAsDeclared;  // Of the sample that is tracked.
  std::vector<Corners> corners_;
  ImagePlan plan_;
  Renderer renderer_;
  Scratch<uint32_t> half_;
  Scratch<uint32_t> moved_half_;
};

}  // namespace headrace
