#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <string>

#include "headrace/headrace.h"

namespace nb = nanobind;

// File names need not be UTF-8, so strings cross as os.fsdecode and os.fsencode have them.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle text, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded = steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }

  static handle from_cpp(std::string_view text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "surrogateescape");
  }
};

namespace headrace::python {

template <class... Constraints>
using InputArray = nb::ndarray<nb::ro, nb::device::cpu, Constraints...>;
using Columns = nb::typed<nb::dict, nb::str, nb::any>;
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

template <class Call>
auto without_gil(const Call& call) {
  const nb::gil_scoped_release released;
  return call();
}

// What a kHostRow value says.
struct HostRow {
  int64_t table;
  int64_t key;
  int64_t row;
};

// These take values that own their memory, and share it. A bfloat16 array comes as a structured
// one with a single field of that name.
nb::object to_python(const Value& value);
nb::object to_python(const ValueColumn& column);
Columns to_python(const Sample& sample);
nb::object to_python(const SampleError& error);
nb::typed<nb::list, nb::any> to_python(const std::vector<SampleError>& errors);

// Copies. What is not a number, text, bytes or a NumPy array of numbers is pickled.
Value to_value(nb::handle object, bool image = false);
// The same, but bytes and row-major arrays are not copied, so the object must outlive the value.
Value view_of(nb::handle object);
// As `view_of`, but empty for all but a number, text, bytes or a NumPy array of numbers.
std::optional<Value> plain_value(nb::handle object);
// With the kind that the field gives it: bytes may be an image file, and text may be JSON.
Value view_of(nb::handle object, const Field& field);
DType dtype_of(nb::dlpack::dtype dtype);

// Lets go of a Python object from any thread, and not at all once the interpreter has ended.
template <class Object>
std::shared_ptr<const Object> share(Object object) {
  return {new Object(std::move(object)), [](const Object* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            delete held;
          }};
}

using BytesList = nb::typed<nb::list, nb::bytes>;
BytesList read_many(const Store& store, const std::vector<Extent>& extents);

// Also lets Ctrl-C through. `show` gets a share from 0 to 1, and must outlive the result.
ProgressCallback reporting_to(const nb::callable& show);
// Throws the Error that a Python exception stands for. Call it with the GIL, while that is handled.
[[noreturn]] void rethrow_as_error(const nb::python_error& error);

// Calls Python from any thread. Its exceptions must not leave the GIL's scope.
template <class Call>
auto with_gil(const Call& call) {
  if (!nb::is_alive()) throw Error(ErrorKind::kIo, "the interpreter is ending");
  const nb::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const nb::python_error& error) {
    rethrow_as_error(error);
  }
}

// Plain values, which any process can pickle or store.
using PartTuples = std::vector<std::tuple<std::string, int64_t, uint64_t, uint32_t, uint64_t>>;
PartTuples as_tuples(const Part& part);

void bind_errors();
void bind_values(nb::module_& module);
void bind_location(nb::module_& module);
void bind_dataset(nb::module_& module);
void bind_input(nb::module_& module);
void bind_transforms(nb::module_& module);
void bind_loader(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_writer(nb::module_& module);
void bind_ingest(nb::module_& module);

}  // namespace headrace::python
