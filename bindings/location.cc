#include <unistd.h>

#include "bindings.h"

namespace headrace::python {
namespace {

std::optional<Credentials> ask_botocore(const std::string& profile) {
  if (!nb::is_alive()) return std::nullopt;
  return with_gil([&]() -> std::optional<Credentials> {
    const nb::object found =
        nb::module_::import_("headrace._storage").attr("from_botocore")(profile);
    if (found.is_none()) return std::nullopt;
    if (nb::isinstance<nb::str>(found)) {
      throw StoreError(ErrorKind::kPermission, nb::cast<std::string>(found));
    }
    return std::make_from_tuple<Credentials>(
        nb::cast<std::tuple<std::string, std::string, std::string>>(found));
  });
}

// Python runs the handlers of signals on its main thread alone.
void check_signals() {
  if (gettid() != getpid() || !nb::is_alive()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

template <class T>
std::shared_ptr<T> ended_without_gil(std::unique_ptr<T> object) {
  return {object.release(), [](T* held) { without_gil([&] { delete held; }); }};
}

void bind_store(nb::module_& module) {
  nb::class_<Store::Upload>(module, "Upload")
      .def("write",
           [](Store::Upload& self, const nb::bytes& bytes) {
             const Value value = view_of(bytes);
             without_gil([&] { self.write(value.bytes); });
           })
      .def("create", &Store::Upload::create, ReleaseGil())
      .def("replace", &Store::Upload::replace, ReleaseGil());
  nb::class_<Store::Lease>(module, "Lease").def("confirm", &Store::Lease::confirm, ReleaseGil());

  using Range = std::tuple<std::string, uint64_t, std::optional<uint64_t>>;
  nb::class_<Store>(module, "Store")
      .def(
          "read",
          [](const Store& self, const std::vector<Range>& ranges) {
            std::vector<Extent> extents;
            extents.reserve(ranges.size());
            for (const auto& [path, offset, size] : ranges) {
              extents.push_back({path, offset, size.value_or(Extent::kToEnd)});
            }
            return read_many(self, extents);
          },
          "The bytes of each (path, offset, size). A size of None reads to the end.")
      .def(
          "kind_of",
          [](const Store& self, const std::string& path) -> std::string {
            return std::array{"none", "file", "folder"}.at(static_cast<size_t>(self.kind_of(path)));
          },
          ReleaseGil())
      .def(
          "list",
          [](const Store& self, const std::string& folder) {
            Store::Listing listing = self.list(folder);
            std::vector<std::string> files;
            files.reserve(listing.files.size());
            for (Store::Entry& file : listing.files) files.push_back(std::move(file.name));
            return std::pair(files, listing.folders);
          },
          ReleaseGil(), "Files and folders.")
      .def(
          "status",
          [](const Store& self, const std::string& path) {
            const Store::Status status = self.status(path);
            return std::pair(status.size, status.stamp);
          },
          ReleaseGil(), "Size and stamp.")
      .def("upload",
           [](const Store& self, const std::string& path, const std::string& draft) {
             return ended_without_gil(without_gil([&] { return self.upload(path, draft); }));
           })
      .def("try_lease",
           [](const Store& self, const std::string& path) {
             return ended_without_gil(without_gil([&] { return self.try_lease(path); }));
           })
      .def("make_folder", &Store::make_folder, ReleaseGil())
      .def("remove", &Store::remove, ReleaseGil());
}

}  // namespace

BytesList read_many(const Store& store, const std::vector<Extent>& extents) {
  ValueColumn parts;
  parts.list.resize(extents.size());
  without_gil([&] {
    store.read_many(extents, [&](size_t i, ByteView bytes) {
      parts.list[i] = Value::copy_of(Value::Kind::kBytes, bytes);
    });
  });
  return nb::borrow<BytesList>(to_python(parts));
}

void bind_location(nb::module_& module) {
  set_credential_chain(&ask_botocore);
  set_interrupt_check(&check_signals);

  bind_store(module);
  nb::class_<StorageOptions>(module, "StorageOptions")
      .def(nb::init<>())
      .def_rw("endpoint_url", &StorageOptions::endpoint_url)
      .def_rw("region", &StorageOptions::region)
      .def_rw("profile", &StorageOptions::profile)
      .def_rw("addressing_style", &StorageOptions::addressing_style)
      .def_rw("anonymous", &StorageOptions::anonymous)
      .def_rw("ca_bundle", &StorageOptions::ca_bundle)
      .def_rw("retry_seconds", &StorageOptions::retry_seconds)
      .def("set_cache_folder",
           [](StorageOptions& self, const std::string& path) { self.cache.folder = path; })
      .def("set_cache_size", [](StorageOptions& self, uint64_t size) { self.cache.size = size; });

  nb::class_<Location>(module, "Location")
      .def(nb::init<const std::string&, const StorageOptions&>())
      .def_prop_ro("path", &Location::path)
      .def_prop_ro("store", &Location::store)
      .def_prop_ro("pinned_store", &Location::pinned_store);
}

}  // namespace headrace::python
