#include "bindings.h"

namespace headrace::python {

void bind_ingest(nb::module_& module) {
  nb::class_<DownloadOptions>(module, "DownloadOptions")
      .def(nb::init<int, int, double, uint64_t, bool, std::vector<std::string>, std::string>());
  module.def("is_public_address", &is_public_address);
  module.def("ingest_urls", [](const Assembly::Ticket& assembly, const std::string& url_column,
                               const DownloadOptions& download, const Reencoding& reencoding,
                               const WriteOptions& write, int threads, const nb::callable& next,
                               const nb::callable& done) {
    const IngestCalls calls{[&] {
                              const nb::gil_scoped_acquire gil;
                              return nb::cast<std::optional<Dataset>>(next());
                            },
                            [&](const Part& part, const std::vector<IngestFailure>& failures) {
                              const nb::gil_scoped_acquire gil;
                              nb::list listed;
                              for (const auto& [row, reason, detail] : failures)
                                listed.append(std::tuple(row, reason, detail));
                              done(as_tuples(part), listed);
                            }};
    without_gil(
        [&] { ingest_urls(assembly, {url_column, download, reencoding, write, threads}, calls); });
  });
}

}  // namespace headrace::python
