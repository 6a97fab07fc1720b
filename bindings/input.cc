#include "bindings.h"

namespace headrace::python {
namespace {

using namespace nb::literals;

class PythonGroups final : public GroupTable {
 public:
  PythonGroups(Layout layout, nb::callable reader, std::vector<std::string> paths,
               std::vector<size_t> files)
      : GroupTable(std::move(layout)),
        reader_(share(std::move(reader))),
        paths_(std::move(paths)),
        files_(std::move(files)) {}

  [[nodiscard]] std::string location(int64_t group) const override {
    return paths_.at(files_.at(group));
  }

 private:
  [[nodiscard]] std::vector<SourcePtr> read(int64_t group,
                                            std::span<const size_t> columns) const override {
    return with_gil([&] {
      std::vector<SourcePtr> sources;
      for (const nb::handle column :
           (*reader_)(group, std::vector(columns.begin(), columns.end()))) {
        sources.push_back(nb::cast<const Column&>(column).source);
      }
      return sources;
    });
  }

  std::shared_ptr<const nb::callable> reader_;
  std::vector<std::string> paths_;
  std::vector<size_t> files_;  // Of each group.
};

void bind_files(nb::module_& module) {
  nb::class_<InputFile>(module, "InputFile")
      .def_ro("path", &InputFile::path)
      .def_prop_ro("root", [](const InputFile& self) { return self.location.path(); })
      .def(
          "newest_version",
          [](const InputFile& self) { return newest_version(self.location.at(self.path)); },
          ReleaseGil())
      .def_prop_ro("size", [](const InputFile& self) { return self.status.size; })
      .def_prop_ro("remote", [](const InputFile& self) { return self.store().remote(); })
      .def_prop_ro("store", [](const InputFile& self) { return self.location.pinned_store(); })
      .def(
          "at",
          [](const InputFile& self, const std::string& path) {
            const size_t slash = path.rfind('/');
            return InputFile{self.location, path}.sibling(path.substr(slash + 1));
          },
          ReleaseGil(), "Another file of the same store, if it is there.")
      .def(
          "read",
          [](const InputFile& self, uint64_t offset, uint64_t size, bool cached) {
            const auto room = std::make_shared<Scratch<uint8_t>>();
            const Store& store = cached ? self.store() : *self.location.store();
            const ByteView bytes =
                without_gil([&] { return store.read(self.extent(offset, size), *room); });
            return nb::borrow<nb::any>(to_python(
                Value{Value::Kind::kArray, DType::kUint8, {std::ssize(bytes)}, bytes, room}));
          },
          "offset"_a, "size"_a, "cached"_a = true, "As an array of uint8.")
      .def("read_many",
           [](const InputFile& self, const std::vector<std::pair<uint64_t, uint64_t>>& ranges) {
             std::vector<Extent> extents;
             extents.reserve(ranges.size());
             for (const auto& [offset, size] : ranges) extents.push_back(self.extent(offset, size));
             return read_many(self.store(), extents);
           })
      .def("plain_bytes",
           [](const InputFile& self) {
             return nb::borrow<nb::any>(to_python(without_gil([&] { return plain_bytes(self); })));
           })
      .def("rows", [](const InputFile& self, std::string name, const Field& field, uint64_t offset,
                      int64_t rows) {
        return Column{std::move(name), field,
                      file_rows(self, offset, field.dtype, field.shape.stacked(rows))};
      });

  nb::class_<Input>(module, "Input")
      .def_ro("format", &Input::format)
      .def_ro("files", &Input::files)
      .def_prop_ro("remote", &Input::remote);
}

void bind_open_options(nb::module_& module) {
  nb::class_<OpenOptions>(module, "OpenOptions")
      .def(nb::init<>())
      .def_rw("schema", &OpenOptions::schema)
      .def_rw("labels", &OpenOptions::labels)
      .def_rw("version", &OpenOptions::version)
      .def_rw("images", &OpenOptions::images)
      .def_rw("index", &OpenOptions::index)
      .def_rw("delimiter", &OpenOptions::delimiter)
      .def_rw("decimal", &OpenOptions::decimal)
      .def_rw("header", &OpenOptions::header)
      .def_rw("names", &OpenOptions::names)
      .def_rw("skip_rows", &OpenOptions::skip_rows)
      .def_rw("encoding", &OpenOptions::encoding)
      .def_rw("datum", &OpenOptions::datum);
}

}  // namespace

void bind_input(nb::module_& module) {
  bind_files(module);
  bind_open_options(module);
  module.def(
      "find_input",
      [](const std::vector<Location>& places, const std::string& format) {
        return find_input(places, format);
      },
      ReleaseGil());
  module.def("open", [](const Input& input, OpenOptions options, const nb::callable& progress) {
    options.progress = reporting_to(progress);
    return without_gil([&] { return open(input, options); });
  });
  module.def("apply_schema", &apply_schema, ReleaseGil());
  module.def("inflation_limit", &inflation_limit);
  module.def("retyped", &retyped);
  module.def("npy_column", &npy_column);
  module.def("indexes_of", [](const Input& input, const std::string& kind, OpenOptions options,
                              const nb::callable& scan, const nb::callable& progress) {
    options.progress = reporting_to(progress);
    const auto indexes = without_gil([&] {
      return indexes_of(
          input, kind, options, [&](const InputFile& file, std::atomic<int64_t>& done) {
            const auto text = with_gil([&] { return nb::cast<std::string>(scan(file)); });
            done += static_cast<int64_t>(file.status.size);
            return std::vector<uint8_t>(text.begin(), text.end());
          });
    });
    std::vector<std::string> texts;
    texts.reserve(indexes.size());
    for (const auto& index : indexes) texts.emplace_back(text_of(index));
    return texts;
  });
  module.def(
      "group_columns",
      [](const Input& input, const std::vector<std::tuple<std::string, Field, uint64_t>>& specs,
         const std::vector<std::pair<size_t, int64_t>>& groups, nb::callable reader, bool mixed) {
        GroupTable::Layout layout{{0}, {}, input.fingerprint(), input.remote(), mixed};
        std::vector<std::string> paths;
        std::vector<size_t> files;
        paths.reserve(input.files.size());
        for (const InputFile& file : input.files) paths.push_back(file.path);
        for (const auto& spec : specs) layout.row_bytes.push_back(std::get<uint64_t>(spec));
        for (const auto& [file, rows] : groups) {
          files.push_back(file);
          layout.starts.push_back(layout.starts.back() +
                                  std::min(rows, INT64_MAX - layout.starts.back()));
        }
        const auto table = std::make_shared<const PythonGroups>(std::move(layout),
                                                                std::move(reader), paths, files);
        std::vector<Column> columns;
        columns.reserve(specs.size());
        for (const auto& [name, field, bytes] : specs)
          columns.push_back({name, field, group_source(table, columns.size())});
        return columns;
      },
      "Takes the name, field and bytes a row of each column, and the file and rows of each group.");
}

}  // namespace headrace::python
