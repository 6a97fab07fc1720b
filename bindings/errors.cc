#include <string_view>

#include "bindings.h"

namespace headrace::python {
namespace {

nb::object error_class(const char* name) {
  return nb::module_::import_("headrace._errors").attr(name);
}

const char* class_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kOutOfRange:
      return "RowError";
    case ErrorKind::kNoSuchColumn:
      return "ColumnError";
    case ErrorKind::kNotFound:
      return "NotFoundError";
    case ErrorKind::kPermission:
      return "AccessError";
    case ErrorKind::kIo:
      return "StorageError";
    case ErrorKind::kBadData:
      return "DataError";
    case ErrorKind::kExists:
      return "ExistsError";
    case ErrorKind::kConflict:
      return "ConflictError";
    case ErrorKind::kInvalidArgument:
      break;
  }
  return "ArgumentError";
}

// A message must be printable, whatever bytes a file's name has.
nb::object message_of(const Error& error) {
  const std::string_view text = error.what();
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

void set_error(const nb::object& error) { PyErr_SetObject(error.type().ptr(), error.ptr()); }

}  // namespace

nb::object to_python(const SampleError& error) {
  return error_class("SampleError")(message_of(error), error.index(), error.location());
}

nb::typed<nb::list, nb::any> to_python(const std::vector<SampleError>& errors) {
  nb::typed<nb::list, nb::any> list;
  for (const SampleError& error : errors) list.append(to_python(error));
  return list;
}

ProgressCallback reporting_to(const nb::callable& show) {
  return [&show](int64_t done, int64_t total) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    show(total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 1.0);
  };
}

void rethrow_as_error(const nb::python_error& error) {
  if (!error.matches(PyExc_Exception)) throw;  // Such as Ctrl-C, which only the main thread gets.
  const auto text = nb::cast<std::string>(nb::str(error.value()));
  for (const ErrorKind kind : {ErrorKind::kNotFound, ErrorKind::kPermission, ErrorKind::kIo}) {
    if (error.matches(error_class(class_name(kind)))) throw StoreError(kind, text);
  }
  if (error.matches(error_class("DataError"))) throw Error(ErrorKind::kBadData, text);
  if (error.matches(error_class("Error"))) throw Error(ErrorKind::kInvalidArgument, text);
  throw Error(ErrorKind::kIo, error.what());
}

void bind_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const SampleError& error) {
      set_error(to_python(error));
    } catch (const Error& error) {
      set_error(error_class(class_name(error.kind()))(message_of(error)));
    }
  });
}

}  // namespace headrace::python
