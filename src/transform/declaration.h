#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "base/fail.h"
#include "headrace/transforms.h"

namespace headrace::transforms {

// What a parameter takes. `read` gives nothing for an argument that does not fit.
template <class T>
struct Type {
  std::string annotation;
  std::string takes;
  T example;
  std::function<std::optional<T>(const Argument&)> read;
};

inline const Argument kNone;
inline constexpr Transform::Traits kRecolors = {};
inline constexpr Transform::Traits kMoves = {.moves = true};
inline constexpr Transform::Traits kMovesAlike = {.cacheable = true, .moves = true};

// A transform is one function that takes a Declaration, asks it for each parameter, and hands it
// what to do. That function is called with no arguments to learn the signature and the manual's
// entry, and with the caller's to make the transform.
class Declaration {
 public:
  using Plan = std::function<void(ImagePlan&, Random&)>;

  // Without `arguments`, it only fills in `info`.
  Declaration(TransformInfo& info, const Arguments* arguments)
      : info_(info), arguments_(arguments) {}

  void about(std::string text) { info_.about = std::move(text); }

  template <class T>
  T operator()(const char* name, const Type<T>& type) {
    return read(type, {name, type.annotation, type.takes, std::nullopt});
  }
  template <class T>
  T operator()(const char* name, const Type<T>& type, const Argument& fallback) {
    return read(type, {name, type.annotation, type.takes, fallback});
  }

  // For what concerns several parameters.
  void require(bool holds, std::string_view message) const;

  void plans(Transform::Traits traits, Plan plan);
  void plans_by_chance(double probability, Transform::Traits traits, Plan plan);
  void runs(Transform::Traits traits, decltype(Transform::body) body, TransformList views = {});

  // Throws Error if an argument was never asked for.
  TransformPtr finish();

 private:
  template <class T>
  T read(const Type<T>& type, TransformInfo::Parameter parameter) {
    const Argument* argument = find(std::move(parameter));
    if (argument == nullptr) return type.example;
    std::optional<T> value = type.read(*argument);
    if (!value) refuse(*argument);
    return *std::move(value);
  }
  const Argument* find(TransformInfo::Parameter parameter);
  [[noreturn]] void refuse(const Argument& argument) const;

  TransformInfo& info_;
  const Arguments* arguments_;
  Transform made_;
};

// The transforms of one file, in the order of the manual.
struct Family {
  std::string_view title;
  std::vector<std::pair<std::string_view, void (*)(Declaration&)>> members;
};
Family cropping();
Family resizing();
Family warping();
Family coloring();
Family filtering();
Family policies();
Family scaling();
Family detecting();
Family containers();
Family mixing();
Family batch_padding();
Family token_masking();

}  // namespace headrace::transforms
