#include "bindings.h"

namespace headrace::python {
namespace {

using namespace nb::literals;

// From a list of cells, or an array with an axis of rows.
ValueColumn cells(const ColumnSpec& column, nb::handle values) {
  ValueColumn result{column.name, {}, {}};
  if (!nb::isinstance<nb::list>(values)) {
    result.stacked = view_of(values);
    if (result.stacked.shape.size() == 0) throw nb::value_error("a column needs an axis of rows");
    return result;
  }
  for (const nb::handle object : values) result.list.push_back(view_of(object, column.field));
  return result;
}

void bind_assembly(nb::module_& module) {
  nb::class_<Assembly::Ticket>(module, "Ticket")
      .def(nb::init<Location, Schema, std::string>())
      .def_ro("schema", &Assembly::Ticket::schema, nb::rv_policy::copy)
      .def_ro("name", &Assembly::Ticket::name);
  nb::class_<Assembly>(module, "Assembly")
      .def_static("create", &Assembly::create, ReleaseGil())
      .def_static("append", &Assembly::append, ReleaseGil())
      .def("ticket", &Assembly::ticket, nb::rv_policy::copy)
      .def(
          "commit",
          [](Assembly& self, const PartTuples& shards) {
            Part part(shards.size());
            std::ranges::transform(shards, part.begin(), [](const auto& shard) {
              const auto& [name, rows, offset, size, checksum] = shard;
              return WrittenShard{name, rows, offset, size, checksum};
            });
            return self.commit(part);
          },
          ReleaseGil())
      .def("abort", &Assembly::abort, ReleaseGil());
}

void bind_row_writer(nb::module_& module) {
  nb::class_<Writer>(module, "Writer")
      .def_static("create", &Writer::create, ReleaseGil())
      .def_static("append", &Writer::append, ReleaseGil())
      .def_static("part_of", &Writer::part_of, ReleaseGil())
      .def(
          "finish_part", [](Writer& self) { return as_tuples(self.finish_part()); }, ReleaseGil())
      .def("schema", &Writer::schema, nb::rv_policy::copy)
      .def(
          "add_row",
          [](Writer& self, const nb::list& values) {
            Sample row;
            for (const auto& [name, field, compression] : self.schema()) {
              row.push_back({name, view_of(values[row.size()], field)});
            }
            without_gil([&] { self.add_row(row); });
          },
          "Takes a cell for each column of the schema.")
      .def("add_rows",
           [](Writer& self, const nb::list& values) {
             std::vector<ValueColumn> columns;
             for (const ColumnSpec& column : self.schema()) {
               columns.push_back(cells(column, values[columns.size()]));
             }
             without_gil([&] { self.add_rows(columns); });
           })
      .def("commit", &Writer::commit, ReleaseGil())
      .def("abort", &Writer::abort, ReleaseGil());
}

void bind_convert(nb::module_& module) {
  nb::class_<Reencoding>(module, "Reencoding")
      .def(nb::init<std::optional<int>, std::optional<int>>(), "max_side"_a.none(),
           "quality"_a.none())
      .def("check", &Reencoding::check)
      .def(
          "apply",
          [](const Reencoding& self, nb::handle image, const Field& field) {
            const Value given = view_of(image, field);
            const Value result = without_gil([&] { return self.apply(given, field); });
            return result.bytes.data() == given.bytes.data() ? nb::borrow(image)
                                                             : to_python(result);
          },
          "image"_a.none(), "field"_a);

  module.def(
      "convert", [](const Dataset& dataset, const Location& path, const WriteOptions& write,
                    std::map<std::string, Compression> compression, const Reencoding& reencoding,
                    bool skip_errors, int threads, const nb::callable& progress) {
        const ConvertOptions options{write,   std::move(compression), reencoding, skip_errors,
                                     threads, reporting_to(progress)};
        return to_python(without_gil([&] { return convert(dataset, path, options); }).skipped);
      });
  module.def("convert_part", [](const Dataset& dataset, int64_t begin, int64_t end,
                                const Assembly::Ticket& assembly, const WriteOptions& write,
                                const Reencoding& reencoding, bool skip_errors, int threads) {
    const ConvertOptions options{write, {}, reencoding, skip_errors, threads, {}};
    const Converted result =
        without_gil([&] { return convert_part(dataset, begin, end, assembly, options); });
    return std::pair(as_tuples(result.part), to_python(result.skipped));
  });
}

void bind_versions(nb::module_& module) {
  nb::class_<Commit>(module, "Commit")
      .def_ro("version", &Commit::version)
      .def_ro("id", &Commit::id)
      .def_prop_ro("operation",
                   [](const Commit& self) { return std::string(name_of(self.operation)); })
      .def_ro("time", &Commit::time)
      .def_ro("rows", &Commit::rows)
      .def_ro("dropped", &Commit::dropped);

  module.def("newest_version", &newest_version, ReleaseGil());
  module.def("history", &history, ReleaseGil());
  module.def(
      "collect_garbage",
      [](const Location& path, std::optional<int64_t> keep) {
        const Garbage garbage = collect_garbage(path, keep);
        return std::tuple(garbage.versions, garbage.files, garbage.bytes);
      },
      "path"_a, "keep"_a.none(), ReleaseGil());
  module.def(
      "verify",
      [](const Location& path, std::optional<int64_t> version, const nb::callable& progress) {
        return verify(path, version, reporting_to(progress));
      },
      "path"_a, "version"_a.none(), "progress"_a, ReleaseGil());
  module.def(
      "delete_rows",
      [](const Location& path, const InputArray<int64_t, nb::ndim<1>, nb::c_contig>& rows,
         std::optional<int64_t> version) {
        return delete_rows(path, {rows.data(), rows.data() + rows.size()}, version);
      },
      "path"_a, "rows"_a, "version"_a.none(), ReleaseGil());
  module.def(
      "add_column",
      [](const Location& path, const ColumnSpec& column, nb::handle values,
         std::optional<int64_t> version) {
        const ValueColumn given = cells(column, values);
        return without_gil([&] { return add_column(path, column, given, version); });
      },
      "path"_a, "column"_a, "values"_a, "version"_a.none());
}

}  // namespace

PartTuples as_tuples(const Part& part) {
  PartTuples tuples;
  tuples.reserve(part.size());
  for (const auto& [name, rows, offset, size, checksum] : part)
    tuples.emplace_back(name, rows, offset, size, checksum);
  return tuples;
}

void bind_writer(nb::module_& module) {
  nb::enum_<Compression>(module, "Compression")
      .value("raw", Compression::kRaw)
      .value("lz4", Compression::kLz4)
      .value("zstd", Compression::kZstd);
  nb::class_<ColumnSpec>(module, "ColumnSpec")
      .def(nb::init<std::string, Field, Compression>())
      .def_ro("name", &ColumnSpec::name)
      .def_ro("field", &ColumnSpec::field)
      .def_ro("compression", &ColumnSpec::compression);
  nb::class_<WriteOptions>(module, "WriteOptions").def(nb::init<bool, uint64_t>());

  bind_assembly(module);
  bind_row_writer(module);
  bind_convert(module);
  bind_versions(module);
  module.def("encode_png", [](nb::handle image) {
    const Value given = view_of(image);
    return to_python(without_gil([&] { return encode_png(given); }));
  });
}

}  // namespace headrace::python
