#include "base/fail.h"
#include "dataset/sample_reader.h"
#include "headrace/loader.h"
#include "render/image_maker.h"

namespace headrace {

Sample read_sample(const Dataset& dataset, int64_t row) {
  row = checked_row(row, dataset.size());
  return naming_row(dataset, row, [&] {
    thread_local SampleReader reader;
    thread_local ImageMaker images;
    Sample sample;
    reader.read(dataset, row, sample);
    for (auto& [name, value] : sample) {
      if (value.kind == Value::Kind::kEncodedImage) {
        images.open_encoded(value, dataset.column(name).field);
        value = images.render();
      } else if (!value.owner) {
        value = value.copy();
      }
    }
    return sample;
  });
}

Value read_crop(const Dataset& dataset, int64_t row, std::string_view column, const Box& box) {
  row = checked_row(row, dataset.size());
  const Source::Cell cell = dataset.column(column).source->resolve(row);
  const Dataset alone({dataset.column(column)});
  std::shared_ptr<const Tiles> tiles =
      naming_row(alone, row, [&] { return cell.source->tiles(cell.row); });
  if (!tiles) tiles = one_tile(read_sample(alone, row).front().value);
  return naming_row(alone, row, [&] { return tiles->crop(box); });
}

Value image_sizes(const Dataset& dataset, std::string_view column) {
  const auto& [name, field, source] = dataset.column(column);
  if (field.kind != Field::Kind::kImage || source->needs_host()) {
    fail_argument("column '{}' does not hold stored images", name);
  }
  const Dataset alone({dataset.column(column)});
  Value sizes = Value::allocate(Value::Kind::kArray, DType::kInt64, {dataset.size(), 2});
  SampleReader reader;
  Decoder decoder;
  Sample sample;
  for (int64_t row = 0; row < dataset.size(); ++row) {
    const ImageHeader header = naming_row(alone, row, [&] {
      const Source::Cell cell = source->resolve(row);
      if (const auto known = cell.source->image_header(cell.row)) return *known;
      reader.read(alone, row, sample);
      const Value& image = sample.front().value;
      if (image.kind == Value::Kind::kEncodedImage) return decoder.open(image.bytes);
      return ImageHeader{image.is_array() ? one_tile(image)->whole().size() : Size{}, 0, {}};
    });
    const Size size =
        field.orient && header.orientation.transpose ? header.size.transposed() : header.size;
    sizes.writable<int64_t>()[2 * row] = size.height;
    sizes.writable<int64_t>()[2 * row + 1] = size.width;
  }
  return sizes;
}

}  // namespace headrace
