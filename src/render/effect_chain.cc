#include "render/effect_chain.h"

#include <algorithm>

namespace headrace {

Rows EffectChain::connect(Rows source, Size size, int channels, std::span<const Effect> list) {
  static const std::array<Effect, 2> kAdapters = {effects::Gray{}, effects::Spread{}};
  tones_.used = stretches_.used = smoothings_.used = warps_.used = 0;
  // Without effects, the canvas spreads gray by itself.
  if (source.planes > channels || (source.planes < channels && !list.empty()))
    source = tones_.take().open(source, {&kAdapters[source.planes > channels ? 0 : 1], 1});
  while (!list.empty()) {
    const Effect& effect = list.front();
    const size_t pointwise = std::ranges::find_if_not(list, is_pointwise) - list.begin();
    if (pointwise > 0) {
      source = tones_.take().open(source, list.first(pointwise));
    } else if (const auto* stretch = std::get_if<effects::Stretch>(&effect)) {
      source = stretches_.take().open(source, size, *stretch);
    } else if (const auto* warp = std::get_if<effects::Warp>(&effect)) {
      source = warps_.take().open(source, size, *warp);
      size = warp->size;
    } else {
      source = smoothings_.take().open(source, size, effect);
    }
    list = list.subspan(std::max<size_t>(pointwise, 1));
  }
  return source;
}

}  // namespace headrace
