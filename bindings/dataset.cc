#include "bindings.h"

namespace headrace::python {
namespace {

using namespace nb::literals;

Column array_column(std::string name, Field field, const InputArray<>& array) {
  StridedArray strided{array.data(), dtype_of(array.dtype()), {}, {}, share(array)};
  for (size_t axis = 0; axis < array.ndim(); ++axis) {
    strided.shape.push_back(static_cast<int64_t>(array.shape(axis)));
    strided.strides.push_back(array.stride(axis) * static_cast<int64_t>(array.itemsize()));
  }
  const auto kind = field.kind == Field::Kind::kImage ? Value::Kind::kImage : Value::Kind::kArray;
  return {std::move(name), std::move(field), array_source(std::move(strided), kind)};
}

using Flat = InputArray<uint8_t, nb::ndim<1>, nb::c_contig>;
using Offsets = InputArray<int64_t, nb::ndim<1>, nb::c_contig>;

Column ragged_column(std::string name, Field field, int64_t rows, const Flat& data,
                     const std::optional<Offsets>& offsets, const std::optional<Flat>& missing) {
  RaggedArray array{
      Value::Kind::kArray, field.dtype, field.shape, rows, {data.data(), data.size()}};
  if (field.kind == Field::Kind::kText) array.kind = Value::Kind::kText;
  if (field.kind == Field::Kind::kBytes) array.kind = Value::Kind::kBytes;
  if (field.kind == Field::Kind::kImage) array.kind = Value::Kind::kEncodedImage;
  if (offsets) array.offsets = {offsets->data(), offsets->size()};
  if (missing) array.missing = {missing->data(), missing->size()};
  array.owner = share(std::tuple(data, offsets, missing));
  return {std::move(name), std::move(field), ragged_source(std::move(array))};
}

Column list_column(std::string name, Field field, const nb::list& objects) {
  std::vector<Value> values;
  values.reserve(objects.size());
  for (const nb::handle object : objects) values.push_back(view_of(object, field));
  return {std::move(name), std::move(field), list_source(values)};
}

void bind_schema(nb::module_& module) {
  nb::enum_<Field::Kind>(module, "FieldKind")
      .value("IMAGE", Field::Kind::kImage)
      .value("CLASS_LABEL", Field::Kind::kClassLabel)
      .value("TENSOR", Field::Kind::kTensor)
      .value("TEXT", Field::Kind::kText)
      .value("BYTES", Field::Kind::kBytes)
      .value("JSON", Field::Kind::kJson)
      .value("BOXES", Field::Kind::kBoxes)
      .value("MASK", Field::Kind::kMask)
      .value("KEYPOINTS", Field::Kind::kKeypoints)
      .value("OBJECT", Field::Kind::kObject);

  nb::class_<Field>(module, "Field")
      .def_static("image", &Field::image)
      .def_static("class_label", &Field::class_label)
      .def_static("tensor",
                  [](const std::string& dtype, const std::vector<int64_t>& shape) {
                    return Field::tensor(dtype_named(dtype), Shape(shape));
                  })
      .def_static("text", &Field::text)
      .def_static("bytes", &Field::bytes)
      .def_static("json", &Field::json)
      .def_static("boxes", &Field::boxes)
      .def_static("mask", [](const std::string& dtype) { return Field::mask(dtype_named(dtype)); })
      .def_static("keypoints", &Field::keypoints)
      .def_static("object", &Field::object)
      .def_ro("kind", &Field::kind)
      .def_ro("channels", &Field::channels)
      .def_ro("orient", &Field::orient)
      .def_ro("format", &Field::format)
      .def_ro("names", &Field::names)
      .def_prop_ro("dtype", [](const Field& field) { return std::string(name_of(field.dtype)); })
      .def_prop_ro("shape", [](const Field& field) {
        return std::vector<int64_t>(field.shape.begin(), field.shape.end());
      });

  nb::class_<Column>(module, "Column")
      .def_static("of_array", &array_column)
      .def_static("of_list", &list_column)
      .def_static("of_ragged", &ragged_column, "name"_a, "field"_a, "rows"_a, "data"_a,
                  "offsets"_a.none(), "missing"_a.none())
      .def_static("of_host",
                  [](std::string name, Field field, int64_t size, int64_t table, int64_t key,
                     uint64_t fingerprint) {
                    return Column{std::move(name), std::move(field),
                                  host_source(size, table, key, fingerprint)};
                  })
      .def("as_field",
           [](Column self, Field field) {
             self.field = std::move(field);
             return self;
           })
      .def_ro("name", &Column::name)
      .def_ro("field", &Column::field)
      .def_prop_ro("needs_host", [](const Column& column) { return column.source->needs_host(); });
}

}  // namespace

void bind_dataset(nb::module_& module) {
  bind_schema(module);
  using Names = std::vector<std::string>;
  nb::class_<Dataset>(module, "Dataset")
      .def(nb::init<std::vector<Column>>())
      .def("__len__", &Dataset::size)
      .def("columns", &Dataset::columns, nb::rv_policy::copy)
      .def("column", [](const Dataset& self, const std::string& name) { return self.column(name); })
      .def_prop_ro("remote", [](const Dataset& self) { return self.traits().remote; })
      .def_prop_ro("mixed", [](const Dataset& self) { return self.traits().mixed; })
      .def("fingerprint", &Dataset::fingerprint, ReleaseGil())
      .def("location", &Dataset::location, ReleaseGil())
      .def("raw", [](const Dataset& self,
                     int64_t row) { return to_python(without_gil([&] { return self.raw(row); })); })
      .def("sample",
           [](const Dataset& self, int64_t row) {
             return to_python(without_gil([&] { return read_sample(self, row); }));
           })
      .def("values",
           [](const Dataset& self, const std::string& name) {
             return nb::borrow<nb::any>(to_python(without_gil([&] { return self.values(name); })));
           })
      .def("lengths",
           [](const Dataset& self, const std::string& name) {
             const std::vector<int64_t> all = without_gil([&] { return self.lengths(name); });
             const Value array = Value::allocate(Value::Kind::kArray, DType::kInt64, {self.size()});
             std::ranges::copy(all, array.writable<int64_t>());
             return to_python(array);
           })
      .def(
          "pack",
          [](const Dataset& self, const std::string& name, int64_t length,
             std::optional<int64_t> separator,
             std::optional<int64_t> pad) { return self.pack(name, {length, separator, pad}); },
          "name"_a, "length"_a, "separator"_a.none(), "pad"_a.none(), ReleaseGil())
      .def("crop",
           [](const Dataset& self, int64_t row, const std::string& name, int top, int left,
              int height, int width) {
             const Box box{left, top, width, height};
             return to_python(without_gil([&] { return read_crop(self, row, name, box); }));
           })
      .def("image_sizes",
           [](const Dataset& self, const std::string& name) {
             return to_python(without_gil([&] { return image_sizes(self, name); }));
           })
      .def("take",
           [](const Dataset& self, const InputArray<int64_t, nb::ndim<1>, nb::c_contig>& rows) {
             return self.take({rows.data(), rows.data() + rows.size()});
           })
      .def("slice", &Dataset::slice)
      .def("select", [](const Dataset& self, const Names& names) { return self.select(names); })
      .def("rename", &Dataset::rename)
      .def("with_column", &Dataset::with_column)
      .def(
          "filter_numbers",
          [](const Dataset& self, const std::string& name, const std::vector<int64_t>& numbers) {
            return self.filter(name, numbers);
          },
          ReleaseGil())
      .def(
          "filter_texts",
          [](const Dataset& self, const std::string& name, const Names& texts) {
            return self.filter(name, texts);
          },
          ReleaseGil())
      .def(
          "split",
          [](const Dataset& self, const std::vector<double>& fractions, uint64_t seed,
             const std::optional<std::string>& stratify) {
            return self.split(fractions, seed, stratify);
          },
          "fractions"_a, "seed"_a, "stratify"_a.none(), ReleaseGil())
      .def(
          "encode_labels",
          [](const Dataset& self, const std::string& name, std::optional<Names> classes) {
            return self.encode_labels(name, std::move(classes));
          },
          "name"_a, "classes"_a.none(), ReleaseGil());

  module.def("survey", [](const Dataset& dataset, const nb::callable& progress) {
    const Survey found = without_gil([&] { return survey(dataset, reporting_to(progress)); });
    return std::pair(to_python(found.unreadable), found.duplicates);
  });
  module.def(
      "concat", [](const std::vector<Dataset>& parts) { return concat(parts); }, ReleaseGil());
}

}  // namespace headrace::python
