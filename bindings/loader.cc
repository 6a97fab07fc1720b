#include "bindings.h"

namespace headrace::python {
namespace {

using namespace nb::literals;
using Names = nb::typed<nb::set, nb::str>;
using SkippedList = nb::typed<nb::list, nb::any>;
using Times = std::tuple<double, double, double, double, double>;
// Columns, the names of those that hold images, step, size, skipped samples and times.
using PyBatch = std::tuple<Columns, Names, int64_t, int64_t, SkippedList, Times>;

PyBatch convert(const Batch& batch) {
  Columns columns;
  Names images;
  for (const ValueColumn& column : batch.columns) {
    const nb::object name = nb::cast(column.name);
    columns[name] = to_python(column);
    if (column.stacked.kind == Value::Kind::kImage ||
        std::ranges::count(column.list, Value::Kind::kImage, &Value::kind) > 0) {
      images.add(name);
    }
  }
  SkippedList skipped;
  for (const Skipped& item : batch.skipped) {
    const nb::object error = to_python(item.error);
    error.attr("stand_in") = item.stand_in;
    skipped.append(error);
  }
  const BatchTimes& t = batch.times;
  return {columns,    images,  batch.step,
          batch.size, skipped, {t.started, t.ready, t.read, t.decode, t.transform}};
}

// Closing waits for threads that may be waiting for the GIL, to call Pillow.
struct PyPass {
  explicit PyPass(Pass&& given) : pass(std::move(given)) {}
  PyPass(const PyPass&) = delete;
  PyPass& operator=(const PyPass&) = delete;
  ~PyPass() {
    const nb::gil_scoped_release released;
    pass.close();
  }

  Pass pass;
};

std::optional<PyBatch> take_batch(PyPass& self) {
  std::optional<Batch> batch;
  for (auto timeout = std::chrono::milliseconds(0);; timeout = std::chrono::milliseconds(50)) {
    {
      const nb::gil_scoped_release released;
      if (self.pass.wait(timeout)) {
        batch = self.pass.take();
        break;
      }
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  if (!batch) return std::nullopt;
  return convert(*batch);
}

// Each column is an array or a list of them.
Columns transform_batch(const PyPass& self, const TransformPtr& transform, uint64_t place,
                        int64_t step, const Columns& given, const Names& images) {
  std::vector<ValueColumn> columns;
  for (const auto [name, value] : given) {
    ValueColumn& column = columns.emplace_back(ValueColumn{nb::cast<std::string>(name), {}, {}});
    if (!nb::isinstance<nb::list>(value)) {
      column.stacked = to_value(value, images.contains(name));
      continue;
    }
    for (const nb::handle row : value) column.list.push_back(to_value(row, images.contains(name)));
  }
  without_gil([&] { self.pass.transform_batch(transform, place, step, columns); });
  Columns result;
  for (const ValueColumn& column : columns) result[nb::cast(column.name)] = to_python(column);
  return result;
}

void bind_options(nb::module_& module) {
  nb::enum_<ShuffleKind>(module, "ShuffleKind")
      .value("AUTO", ShuffleKind::kAuto)
      .value("EXACT", ShuffleKind::kExact)
      .value("BLOCKS", ShuffleKind::kBlocks);
  nb::class_<Blocks>(module, "Blocks")
      .def(nb::init<int64_t, int64_t>())
      .def_ro("rows", &Blocks::rows)
      .def_ro("window", &Blocks::window);
  nb::class_<Dealing>(module, "Dealing")
      .def(nb::init<int64_t, int64_t, int, bool, bool>())
      .def("fields", [](const Dealing& d) {
        return std::tuple(d.start, d.batch_size, d.world_size, d.drop_last, d.even_steps);
      });

  nb::class_<OrderOptions>(module, "OrderOptions")
      .def_rw("batch_size", &OrderOptions::batch_size)
      .def_rw("shuffle", &OrderOptions::shuffle)
      .def_rw("shuffle_kind", &OrderOptions::shuffle_kind)
      .def_rw("shuffle_window", &OrderOptions::shuffle_window, "rows"_a.none())
      .def_rw("seed", &OrderOptions::seed)
      .def_rw("drop_last", &OrderOptions::drop_last)
      .def_rw("rank", &OrderOptions::rank)
      .def_rw("world_size", &OrderOptions::world_size)
      .def_rw("even_steps", &OrderOptions::even_steps)
      .def_rw("epoch_size", &OrderOptions::epoch_size, "size"_a.none())
      .def("set_weights",
           [](OrderOptions& self, const InputArray<double, nb::ndim<1>, nb::c_contig>& weights) {
             self.weights.assign(weights.data(), weights.data() + weights.size());
           })
      .def("set_group_by",
           [](OrderOptions& self, const InputArray<double, nb::ndim<1>, nb::c_contig>& values) {
             self.group_by = std::make_shared<const std::vector<double>>(
                 values.data(), values.data() + values.size());
           });

  nb::enum_<Layout>(module, "Layout").value("NCHW", Layout::kNchw).value("NHWC", Layout::kNhwc);
  nb::enum_<OnError>(module, "OnError")
      .value("RAISE", OnError::kRaise)
      .value("SKIP", OnError::kSkip);

  nb::class_<LoaderOptions>(module, "LoaderOptions")
      .def(nb::init<>())
      .def_ro("order", &LoaderOptions::order)
      .def_rw("columns", &LoaderOptions::columns)
      .def_rw("phases", &LoaderOptions::phases)
      .def_rw("batch_transforms", &LoaderOptions::batch_transforms)
      .def_rw("per_object", &LoaderOptions::per_object, "names"_a.none())
      .def_rw("host_sees_samples", &LoaderOptions::host_sees_samples)
      .def_rw("host_finishes_batches", &LoaderOptions::host_finishes_batches)
      .def_rw("layout", &LoaderOptions::layout)
      .def_rw("stack_images", &LoaderOptions::stack_images)
      .def_rw("with_index", &LoaderOptions::with_index)
      .def_rw("on_error", &LoaderOptions::on_error)
      .def_rw("threads", &LoaderOptions::threads)
      .def_rw("memory", &LoaderOptions::memory)
      .def_rw("cache_in_memory", &LoaderOptions::cache_in_memory)
      .def(
          "allocate_with",
          [](LoaderOptions& self, const nb::callable& allocate) {
            self.allocator = [allocate = share(allocate)](size_t size) {
              return with_gil([&] {
                const auto array = share(nb::cast<nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig>>(
                    (*allocate)(size), false));
                return std::shared_ptr<uint8_t>(array, array->data());
              });
            };
          },
          "The callable gets a size, and returns an array of so many bytes.")
      .def("use_cache_of", [](LoaderOptions& self, const Location& place, bool its_folder) {
        self.seek_cache = {(its_folder ? place.cache() : self.seek_cache).folder,
                           place.cache().size, place.cache().owner};
      });

  nb::class_<LoaderState>(module, "LoaderState")
      .def(nb::init<>())
      .def_rw("seed", &LoaderState::seed)
      .def_rw("epoch", &LoaderState::epoch)
      .def_rw("position", &LoaderState::position)
      .def_rw("blocks", &LoaderState::blocks, "blocks"_a.none())
      .def_rw("dealings", &LoaderState::dealings)
      .def_rw("shuffle", &LoaderState::shuffle)
      .def_rw("rows", &LoaderState::rows)
      .def_rw("epoch_size", &LoaderState::epoch_size)
      .def_rw("dataset_fingerprint", &LoaderState::dataset_fingerprint)
      .def_rw("weights_fingerprint", &LoaderState::weights_fingerprint);
}

// The step, table, row and key of a sample whose columns are all one row of a Python object.
std::optional<std::tuple<int, int64_t, int64_t, uint64_t>> whole_row(const HostWork& work,
                                                                     size_t i) {
  const HostSample& item = *work.samples.at(i);
  HostRow first{};
  for (const NamedValue& column : item.sample) {
    if (column.value.kind != Value::Kind::kHostRow) return std::nullopt;
    const HostRow& place = column.value.as<HostRow>()[0];
    if (&column == item.sample.data()) first = place;
    if (place.table != first.table || place.row != first.row) return std::nullopt;
  }
  return std::tuple(item.step, first.table, first.row, item.key);
}

bool put_plain(HostWork& work, size_t i, const nb::list& cells) {
  Sample& sample = work.samples.at(i)->sample;
  std::vector<Value> values;
  for (const auto& [name, place] : sample) {
    std::optional<Value> value = plain_value(cells[place.as<HostRow>()[0].key]);
    if (!value || (name == "image" && value->dtype == DType::kUint8)) return false;
    values.push_back(value->owner ? *std::move(value) : value->copy());
  }
  for (size_t column = 0; column < sample.size(); ++column) {
    sample[column].value = std::move(values[column]);
  }
  return true;
}

void bind_host_work(nb::module_& module) {
  nb::class_<HostWork>(module, "HostWork")
      .def("__len__", [](const HostWork& self) { return self.samples.size(); })
      .def("take_batch",
           [](HostWork& self) -> std::optional<PyBatch> {
             if (!self.batch) return std::nullopt;
             const Batch batch = *std::move(self.batch);
             self.batch.reset();
             return convert(batch);
           })
      .def(
          "get",
          [](const HostWork& self, size_t i) {
            const HostSample& item = *self.samples.at(i);
            Names images;
            for (const auto& [name, value] : item.sample) {
              if (value.kind == Value::Kind::kImage) images.add(nb::cast(name));
            }
            return std::tuple(item.step, item.key, to_python(item.sample), images);
          },
          "Step, random key, columns, and the names of those that hold images.")
      .def("put",
           [](HostWork& self, size_t i, const Columns& columns, const Names& images) {
             Sample sample;
             for (const auto [name, value] : columns) {
               sample.push_back(
                   {nb::cast<std::string>(name), to_value(value, images.contains(name))});
             }
             self.samples.at(i)->sample = std::move(sample);
           })
      .def("whole_row", &whole_row)
      .def("put_plain", &put_plain,
           "Takes the cells of `whole_row`, unless one of them needs Python to look at it.")
      .def("fail", [](HostWork& self, size_t i, std::string reason) {
        self.samples.at(i)->failure = std::move(reason);
        return self.samples[i]->row;
      });
}

}  // namespace

void bind_loader(nb::module_& module) {
  bind_options(module);
  bind_host_work(module);

  nb::class_<PyPass>(module, "Pass")
      .def("__init__", [](PyPass* self, Loader& loader) { new (self) PyPass(loader.pass()); })
      .def("take", &take_batch)
      .def(
          "close", [](PyPass& self) { self.pass.close(); }, ReleaseGil())
      .def_prop_ro("epoch", [](const PyPass& self) { return self.pass.epoch(); })
      .def_prop_ro("steps", [](const PyPass& self) { return self.pass.steps(); })
      .def(
          "take_host_work", [](PyPass& self) { return self.pass.take_host_work(); }, ReleaseGil())
      .def(
          "finish_host_work", [](PyPass& self) { self.pass.finish_host_work(); }, ReleaseGil())
      .def(
          "interrupt", [](PyPass& self) { self.pass.interrupt(); }, ReleaseGil())
      .def("batch_key", [](const PyPass& self, int64_t step) { return self.pass.batch_key(step); })
      .def("transform_batch", &transform_batch)
      .def("share", [](PyPass& self, int index, int count) { self.pass.share(index, count); })
      .def("count_step", [](PyPass& self) { return self.pass.count_step(); });

  nb::class_<TargetColumn>(module, "TargetColumn")
      .def_ro("name", &TargetColumn::name)
      .def_ro("field", &TargetColumn::field)
      .def_ro("per_object", &TargetColumn::per_object);
  module.def("targets_of", &targets_of, "dataset"_a, "per_object"_a.none());
  module.def("leader_among", &leader_among);

  nb::class_<Loader>(module, "Loader")
      .def(nb::init<Dataset, LoaderOptions>())
      .def("__len__", &Loader::size)
      .def_prop_ro("threads", &Loader::threads)
      .def_prop_ro("epoch", &Loader::epoch)
      .def_prop_ro("blocks", &Loader::blocks)
      .def("explain", &Loader::explain)
      .def("rows_of", &Loader::rows_of)
      .def("set_epoch", &Loader::set_epoch)
      .def("state", &Loader::state)
      .def("load_state", &Loader::load_state);
}

}  // namespace headrace::python
