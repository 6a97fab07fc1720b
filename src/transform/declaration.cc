#include "transform/declaration.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace headrace {
namespace transforms {
namespace {

const std::vector<Family>& families() {
  static const std::vector<Family> kAll = {
      resizing(), cropping(),  warping(),    coloring(), filtering(),     policies(),
      scaling(),  detecting(), containers(), mixing(),   batch_padding(), token_masking()};
  return kAll;
}

std::string as_written(const Argument& argument) {
  const auto& value = argument.value;
  if (const auto* list = std::get_if<Argument::List>(&value)) {
    std::vector<std::string> items(list->size());
    std::ranges::transform(*list, items.begin(), as_written);
    return fmt::format("({})", fmt::join(items, ", "));
  }
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  if (const auto* integer = std::get_if<int64_t>(&value)) return fmt::to_string(*integer);
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{:#}", *number);
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("'{}'", *text);
  const auto* transform = std::get_if<TransformPtr>(&value);
  return transform != nullptr && *transform ? (*transform)->name : "None";
}

}  // namespace

const Argument* Declaration::find(TransformInfo::Parameter parameter) {
  const auto& [name, annotation, takes, fallback] =
      info_.parameters.emplace_back(std::move(parameter));
  if (arguments_ == nullptr) return nullptr;
  if (const auto given = arguments_->find(name); given != arguments_->end()) return &given->second;
  if (!fallback) fail_argument("{}: it needs {}", info_.name, name);
  return &*fallback;
}

void Declaration::refuse(const Argument& argument) const {
  const TransformInfo::Parameter& parameter = info_.parameters.back();
  fail_argument("{}: {} must be {}, not {}", info_.name, parameter.name, parameter.takes,
                as_written(argument));
}

void Declaration::require(bool holds, std::string_view message) const {
  if (!holds && arguments_ != nullptr) fail_argument("{}: {}", info_.name, message);
}

void Declaration::plans(Transform::Traits traits, Plan plan) {
  runs(traits, [plan = std::move(plan)](const Subject& subject, Random& random) {
    plan(*subject.image, random);
  });
}

void Declaration::plans_by_chance(double probability, Transform::Traits traits, Plan plan) {
  runs(traits, [=, plan = std::move(plan)](const Subject& subject, Random& random) {
    if (random.chance(probability) || (subject.rehearsal && probability > 0))
      plan(*subject.image, random);
  });
}

void Declaration::runs(Transform::Traits traits, decltype(Transform::body) body,
                       TransformList views) {
  made_ = {info_.name, traits, std::move(body), std::move(views)};
}

TransformPtr Declaration::finish() {
  for (const auto& [name, argument] : *arguments_) {
    if (std::ranges::count(info_.parameters, name, &TransformInfo::Parameter::name) == 0)
      fail_argument("{}: it has no parameter '{}'", info_.name, name);
  }
  return std::make_shared<const Transform>(std::move(made_));
}

}  // namespace transforms

void Transform::run(const Subject& subject, Random random) const {
  try {
    body(subject, random);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", name, error.what());
  }
}

TransformPtr make_transform(std::string_view name, const Arguments& arguments) {
  for (const transforms::Family& family : transforms::families()) {
    for (const auto& [own_name, declare] : family.members) {
      if (own_name != name) continue;
      TransformInfo info{std::string(name), {}, {}, {}};
      transforms::Declaration declaration(info, &arguments);
      declare(declaration);
      return declaration.finish();
    }
  }
  fail_argument("there is no transform '{}'", name);
}

std::vector<TransformInfo> known_transforms() {
  std::vector<TransformInfo> all;
  for (const transforms::Family& family : transforms::families()) {
    for (const auto& [name, declare] : family.members) {
      all.push_back({std::string(name), std::string(family.title), {}, {}});
      transforms::Declaration declaration(all.back(), nullptr);
      declare(declaration);
    }
  }
  return all;
}

}  // namespace headrace
