// Runs three epochs of the usual ImageNet recipe over a folder, and times them.

#include <headrace/headrace.h>

#include <chrono>
#include <iostream>

namespace hr = headrace;

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: epochs FOLDER\n";
    return 2;
  }
  hr::LoaderOptions options;
  options.order.batch_size = 64;
  options.order.shuffle = true;
  const hr::TransformList recipe = {
      hr::make_transform("RandomResizedCrop", {{"size", 224}}),
      hr::make_transform("RandomHorizontalFlip"),
      hr::make_transform("Normalize",
                         {{"mean", {0.485, 0.456, 0.406}}, {"std", {0.229, 0.224, 0.225}}})};
  options.phases = {{{"image", recipe}}};
  hr::Loader loader(hr::open(argv[1]), options);

  for (int epoch = 0; epoch < 3; ++epoch) {
    const auto start = std::chrono::steady_clock::now();
    int64_t count = 0;
    hr::Shape shape;
    hr::Pass pass = loader.pass();
    while (const std::optional<hr::Batch> batch = pass.next()) {
      const hr::Value& images = (*batch)["image"].stacked;  // images.as<float>() has the values.
      shape = images.shape;
      count += batch->size;
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::cout << "epoch " << epoch << ": " << count << " images of " << shape[1] << " x "
              << shape[2] << " x " << shape[3] << ", "
              << static_cast<double>(count) / seconds.count() << " a second\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
