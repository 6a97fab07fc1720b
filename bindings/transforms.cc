#include "bindings.h"

namespace headrace::python {
namespace {

// Takes None, numbers, text, native transforms, and lists of these.
Argument argument_from(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (int64_t integer = 0; nb::isinstance<nb::int_>(object) && nb::try_cast(object, integer))
    return integer;
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (nb::isinstance<Transform>(object)) return nb::cast<TransformPtr>(object);
  if (!nb::isinstance<nb::list>(object)) return nb::cast<double>(object);
  Argument::List list;
  for (const nb::handle item : object) list.push_back(argument_from(item));
  return list;
}

nb::object as_python(const Argument& argument) {
  return std::visit(
      []<class T>(const T& value) -> nb::object {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nb::none();
        } else if constexpr (std::is_same_v<T, Argument::List>) {
          nb::list items;
          for (const Argument& item : value) items.append(as_python(item));
          return nb::tuple(items);
        } else {
          return nb::cast(value);
        }
      },
      argument.value);
}

}  // namespace

void bind_transforms(nb::module_& module) {
  nb::class_<Transform>(module, "Transform")
      .def_prop_ro(
          "of_batches",
          [](const Transform& self) { return self.traits.level == Transform::Level::kBatch; })
      .def_prop_ro(
          "of_images",
          [](const Transform& self) { return self.traits.level == Transform::Level::kImage; })
      .def_prop_ro("has_views", [](const Transform& self) { return !self.views.empty(); })
      .def_prop_ro("moves", [](const Transform& self) { return self.traits.moves; });
  module.def("make_transform", [](const std::string& name, const Columns& given) {
    Arguments arguments;
    for (const auto [parameter, value] : given)
      arguments[nb::cast<std::string>(parameter)] = argument_from(value);
    return make_transform(name, arguments);
  });
  module.attr("VIEW_MARK") = std::string(1, kViewMark);

  using Parameter = TransformInfo::Parameter;
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("annotation", &Parameter::annotation)
      .def_ro("takes", &Parameter::takes)
      .def_prop_ro("required", [](const Parameter& self) { return !self.fallback; })
      .def_prop_ro("default", [](const Parameter& self) {
        return as_python(self.fallback.value_or(Argument()));
      });
  nb::class_<TransformInfo>(module, "TransformInfo")
      .def_ro("name", &TransformInfo::name)
      .def_ro("family", &TransformInfo::family)
      .def_ro("about", &TransformInfo::about)
      .def_ro("parameters", &TransformInfo::parameters, nb::rv_policy::copy);
  module.def("known_transforms", &known_transforms);
}

}  // namespace headrace::python
