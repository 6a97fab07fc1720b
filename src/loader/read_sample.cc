#include "dataset/sample_reader.h"
#include "headrace/loader.h"
#include "loader/image_maker.h"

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

}  // namespace headrace
