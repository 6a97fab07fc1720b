#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/image_plan.h"

namespace headrace {
namespace {

constexpr std::array kInterpolationNames = {"nearest", "bilinear", "bicubic"};

std::string in_words(Size size) { return fmt::format("{} x {}", size.width, size.height); }

std::string in_words(const Effect& effect) {
  static constexpr std::array kNames = {
      "table", "saturate", "turn hue", "gray", "gray to RGB",    "permute channels", "add noise",
      "",      "blur",     "sharpen",  "",     "pad from inside"};
  static_assert(kNames.size() == std::variant_size_v<Effect>);
  std::string name = kNames[effect.index()];
  int tables = 0;
  if (const auto* table = std::get_if<effects::Table>(&effect)) tables = table->merged;
  if (const auto* stretch = std::get_if<effects::Stretch>(&effect)) {
    name = std::array{"contrast", "autocontrast", "equalize"}[static_cast<int>(stretch->kind)];
    tables = stretch->then.merged + 1;
  }
  if (const auto* warp = std::get_if<effects::Warp>(&effect))
    name = fmt::format("warp ({})", kInterpolationNames[static_cast<int>(warp->interpolation)]);
  return tables > 1 ? fmt::format("{} ({} tables merged)", name, tables) : name;
}

}  // namespace

std::vector<std::string> describe(const ImagePlan& plan) {
  std::vector<std::string> lines;
  for (const ImagePlan::Pass& pass : plan.passes()) {
    const Size used = lines.empty() ? plan.source_box().size() : pass.source;
    std::vector<std::string> steps = {
        used == pass.source
            ? "read " + in_words(used)
            : fmt::format("read only {} of {}", in_words(used), in_words(pass.source))};
    for (const Effect& effect : pass.effects) steps.push_back(in_words(effect));
    if (pass.x.scales() || pass.y.scales()) {
      steps.push_back(
          fmt::format("resize ({})", kInterpolationNames[static_cast<int>(pass.interpolation)]));
    }
    const bool last = &pass == &plan.passes().back();
    std::vector<std::string> written = {
        fmt::format("write {} x {}", in_words(pass.canvas), pass.channels)};
    if (pass.x.reverses() || pass.y.reverses()) written.emplace_back("flipped");
    if (last && plan.converts()) written.push_back(fmt::format("as {}", name_of(plan.dtype())));
    steps.push_back(fmt::format("{}", fmt::join(written, " ")));
    if (!pass.fills.empty()) steps.emplace_back("fill");
    lines.push_back(fmt::format("pass {}: {}", lines.size() + 1, fmt::join(steps, ", ")));
  }
  return lines;
}

}  // namespace headrace
