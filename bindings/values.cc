#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "bindings.h"

namespace headrace::python {
namespace {

nb::object str_of(std::string_view text) {
  const nb::handle made =
      nb::detail::type_caster<std::string>::from_cpp(text, nb::rv_policy::copy, nullptr);
  if (!made.is_valid()) throw nb::python_error();
  return nb::steal(made);
}

using Kind = Value::Kind;
using Code = nb::dlpack::dtype_code;

nb::dlpack::dtype dlpack_type(DType dtype) {
  Code code = Code::Float;
  if (dtype == DType::kBool) code = Code::Bool;
  if (dtype >= DType::kUint8 && dtype <= DType::kUint64) code = Code::UInt;
  if (dtype >= DType::kInt8 && dtype <= DType::kInt64) code = Code::Int;
  if (dtype == DType::kBfloat16) code = Code::Bfloat;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

std::optional<DType> find_dtype(nb::dlpack::dtype wanted) {
  for (auto i = 0; i <= static_cast<int>(DType::kFloat64); ++i) {
    if (dlpack_type(static_cast<DType>(i)) == wanted) return static_cast<DType>(i);
  }
  return std::nullopt;
}

nb::capsule keeper(std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  return {new Owner(std::move(owner)),
          [](void* pointer) noexcept { delete static_cast<Owner*>(pointer); }};
}

nb::object to_numpy(const Value& value) {
  std::array<size_t, Shape::kMaxRank> shape{};
  std::ranges::copy(value.shape, shape.begin());
  const bool bfloat16 = value.dtype == DType::kBfloat16;
  nb::object array = nb::ndarray<nb::numpy>(value.writable(), value.shape.size(), shape.data(),
                                            keeper(value.owner), nullptr,
                                            dlpack_type(bfloat16 ? DType::kUint16 : value.dtype))
                         .cast();
  if (!bfloat16) return array;
  return array.attr("view")(nb::module_::import_("headrace._frameworks").attr("RAW_BFLOAT16"));
}

template <class T>
Value number(DType dtype, T item) {
  Value value = Value::allocate(Kind::kArray, dtype, {});
  *value.writable<T>() = item;
  return value;
}

Value view_of_bytes(Kind kind, nb::handle object) {
  const auto bytes = nb::borrow<nb::bytes>(object);
  return {.kind = kind, .bytes = {static_cast<const uint8_t*>(bytes.data()), bytes.size()}};
}

std::optional<Value> array_value(nb::handle object) {
  // Held for ever, since it is needed for every value.
  static const nb::handle ndarray =
      nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
  InputArray<nb::c_contig> array;
  if (!nb::isinstance(object, ndarray)) return std::nullopt;
  const bool in_place = nb::try_cast(object, array, false);
  if (!in_place && !nb::try_cast(object, array)) return std::nullopt;
  const std::optional<DType> dtype = find_dtype(array.dtype());
  if (!dtype) return std::nullopt;
  const Value view{Kind::kArray,
                   *dtype,
                   Shape(std::span(array.shape_ptr(), array.ndim())),
                   {static_cast<const uint8_t*>(array.data()), array.nbytes()},
                   nullptr};
  return in_place ? view : view.copy();
}

}  // namespace

DType dtype_of(nb::dlpack::dtype dtype) {
  if (const std::optional<DType> found = find_dtype(dtype)) return *found;
  throw Error(ErrorKind::kInvalidArgument, "the array's dtype is not supported");
}

nb::object to_python(const Value& value) {
  switch (value.kind) {
    case Kind::kArray:
    case Kind::kImage:
      if (value.shape.size() > 0) return to_numpy(value);
      if (value.dtype == DType::kInt64) return nb::int_(value.as<int64_t>()[0]);
      return to_numpy(value)[nb::tuple()];
    case Kind::kText:
      return str_of(text_of(value.bytes));
    case Kind::kJson:
      return nb::module_::import_("json").attr("loads")(str_of(text_of(value.bytes)));
    case Kind::kEncodedImage:
    case Kind::kBytes:
      return nb::bytes(value.bytes.data(), value.bytes.size());
    case Kind::kList: {
      nb::list list;
      for (const Value& item : items_of(value)) list.append(to_python(item.copy()));
      return nb::borrow(list);
    }
    case Kind::kOpaque:
      // Only `to_value` makes these bytes. They never come from a file.
      return nb::module_::import_("pickle").attr("loads")(
          nb::bytes(value.bytes.data(), value.bytes.size()));
    case Kind::kHostRow:
      return nb::cast(value.as<HostRow>()[0]);
    case Kind::kMissing:
      break;
  }
  return nb::none();
}

nb::object to_python(const ValueColumn& column) {
  if (!column.is_list()) return to_python(column.stacked);
  nb::list list;
  for (const Value& value : column.list) list.append(to_python(value));
  return nb::borrow(list);
}

Columns to_python(const Sample& sample) {
  Columns columns;
  for (const auto& [name, value] : sample) columns[nb::cast(name)] = to_python(value);
  return columns;
}

Value to_value(nb::handle object, bool image) {
  Value value = view_of(object);
  if (image && value.shape.size() > 0) value.kind = Kind::kImage;
  return value.owner || value.kind == Kind::kMissing ? value : value.copy();
}

std::optional<Value> plain_value(nb::handle object) {
  if (nb::isinstance<nb::bool_>(object)) return number(DType::kBool, nb::cast<bool>(object));
  if (int64_t integer = 0; nb::isinstance<nb::int_>(object) && nb::try_cast(object, integer)) {
    return number(DType::kInt64, integer);
  }
  if (nb::isinstance<nb::float_>(object)) return number(DType::kFloat64, nb::cast<double>(object));
  if (nb::isinstance<nb::bytes>(object)) return view_of_bytes(Kind::kBytes, object);
  if (std::string text; nb::isinstance<nb::str>(object) && nb::try_cast(object, text)) {
    return Value::copy_of(Kind::kText, bytes_of(text));
  }
  return array_value(object);
}

Value view_of(nb::handle object) {
  if (object.is_none()) return {};
  if (std::optional<Value> plain = plain_value(object)) return *std::move(plain);
  const nb::object pickled = nb::module_::import_("pickle").attr("dumps")(object, -1);
  return view_of_bytes(Kind::kOpaque, pickled).copy();
}

Value view_of(nb::handle object, const Field& field) {
  Value value = view_of(object);
  if (field.kind == Field::Kind::kImage && value.is_array()) value.kind = Kind::kImage;
  if (field.kind == Field::Kind::kImage && value.kind == Kind::kBytes)
    value.kind = Kind::kEncodedImage;
  if (field.kind == Field::Kind::kJson && value.kind == Kind::kText) value.kind = Kind::kJson;
  return value;
}

void bind_values(nb::module_& module) {
  nb::class_<HostRow>(module, "HostRow")
      .def_ro("table", &HostRow::table)
      .def_ro("key", &HostRow::key)
      .def_ro("row", &HostRow::row);

  module.def(
      "as_bfloat16",
      [](const nb::ndarray<uint16_t, nb::device::cpu>& bits) {
        const std::vector<size_t> shape(bits.shape_ptr(), bits.shape_ptr() + bits.ndim());
        return nb::ndarray<nb::array_api>(bits.data(), shape.size(), shape.data(),
                                          keeper(std::make_shared<nb::ndarray<>>(bits)),
                                          bits.stride_ptr(), dlpack_type(DType::kBfloat16));
      },
      "The same memory as a DLPack tensor of bfloat16.");

  // Python's mmap would keep a file descriptor for each batch that the user holds.
  module.def(
      "map_shared",
      [](int descriptor, size_t size) {
        void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (memory == MAP_FAILED) throw std::bad_alloc();
        const std::shared_ptr<void> owner(memory, [size](void* start) { munmap(start, size); });
        return nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>>(memory, {size}, keeper(owner));
      },
      "Maps a file, which may then be closed.");
}

}  // namespace headrace::python
