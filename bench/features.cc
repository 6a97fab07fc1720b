// Times each feature through the C++ API, and prints seconds as JSON. run_interfaces.py starts it.

#include <headrace/headrace.h>

#include <chrono>
#include <iostream>

namespace hr = headrace;

namespace {

template <class Action>
void report(std::string_view name, const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::cout << (name == "open" ? "{\"" : ", \"") << name << "\": " << seconds.count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  constexpr int64_t kSingleRows = 200;
  const auto open = [&] { return hr::open(argv[1], {.schema = {{"image", hr::Field::image()}}}); };
  report("open", open);
  const hr::Dataset dataset = open();

  const hr::TransformList recipe = {
      hr::make_transform("RandomResizedCrop", {{"size", 224}}),
      hr::make_transform("RandomHorizontalFlip"),
      hr::make_transform("Normalize",
                         {{"mean", {0.485, 0.456, 0.406}}, {"std", {0.229, 0.224, 0.225}}})};
  hr::LoaderOptions options;
  options.order.batch_size = 64;
  options.order.shuffle = true;
  options.phases = {{{"image", recipe}}};
  hr::Loader loader(dataset, options);
  for (const char* name : {"first epoch", "later epoch"}) {
    report(name, [&] {
      for (hr::Pass pass = loader.pass(); pass.next();) {
      }
    });
  }
  report("verify", [&] { hr::survey(open()); });
  report("convert", [&] { hr::convert(open(), argv[2]); });
  report("single rows", [&] {
    for (int64_t row = 0; row < kSingleRows; ++row) hr::read_sample(dataset, row);
  });
  const hr::Pipeline pipeline({recipe});
  const hr::Dataset images = dataset.select(std::vector<std::string>{"image"});
  report("serve", [&] {
    for (int64_t row = 0; row < kSingleRows; ++row)
      static_cast<void>(pipeline(images.raw(row).front().value, row));
  });
  std::cout << "}\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
