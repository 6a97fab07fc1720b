#include <algorithm>

#include "base/waiting.h"
#include "dataset/converted.h"
#include "formats/coco/annotations.h"
#include "formats/coco/masks.h"
#include "formats/formats.h"
#include "formats/image_files.h"
#include "formats/reading/column_builders.h"
#include "headrace/decoder.h"

namespace headrace {
namespace {

using Annotations = std::shared_ptr<const CocoAnnotations>;
using Object = CocoAnnotations::Object;

Bytes scan_coco(const InputFile& file, std::atomic<int64_t>& done) {
  Scanner scanner(file, done);
  Scratch<uint8_t> room;
  const ByteView text = scanner.compressed()
                            ? scanner.peek(kMaxReadSize)
                            : file.store().read(file.extent(0, file.status.size), room);
  if (text.size() >= kMaxReadSize)
    fail_data("{} is over the limit of {} bytes", file.path, kMaxReadSize);
  Bytes index = scanner.begin_index();
  CocoAnnotations::parse(text, file.path).write(index);
  return index;
}

// Draws the masks of an image from the text of its segmentations, which stays in the file.
class CocoMasks final : public Source {
 public:
  CocoMasks(Annotations all, PlainBytes text) : all_(std::move(all)), text_(std::move(text)) {}

  [[nodiscard]] int64_t size() const override { return std::ssize(all_->images); }
  [[nodiscard]] uint64_t fingerprint() const override { return text_.file().status.size; }

  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    const Size size = all_->images[row].size;
    const std::span<const Object> objects = all_->objects.row(row);
    if (size.pixels() == 0) fail_data("{} gives no size for its masks", text_.file().path);
    if (objects.size() * size.pixels() > kMaxReadSize) {
      fail_data("its {} masks are over the limit of {} bytes", objects.size(), kMaxReadSize);
    }
    Value masks = Value::allocate(Value::Kind::kArray, DType::kUint8,
                                  {std::ssize(objects), size.height, size.width});
    std::fill_n(masks.writable(), masks.bytes.size(), 0);
    Scratch<uint8_t> room;
    for (size_t i = 0; i < objects.size(); ++i) {
      const Place place = objects[i].segmentation;
      if (place.offset == Place::kAbsent) continue;
      draw_segmentation(text_of(read(place, room)), size, masks.writable() + i * size.pixels());
    }
    return masks;
  }

 private:
  // An image's segmentations lie all over the file, so one that is costly to seek in is kept whole.
  ByteView read(const Place& place, Scratch<uint8_t>& room) const {
    if (!text_.compressed() && !text_.file().store().remote())
      return text_.read(place.offset, place.size, room);
    if (!loaded_.load(std::memory_order_acquire)) {
      const Turn turn(this, 0);
      if (!loaded_) {
        uint64_t end = 0;
        for (const Object& each : all_->objects.items) {
          if (each.segmentation.offset != Place::kAbsent)
            end = std::max(end, each.segmentation.offset + each.segmentation.size);
        }
        whole_ = text_.read(0, end, whole_room_);
        loaded_.store(true, std::memory_order_release);
      }
    }
    return whole_.subspan(place.offset, place.size);
  }

  Annotations all_;
  PlainBytes text_;
  mutable std::atomic<bool> loaded_ = false;
  mutable Scratch<uint8_t> whole_room_;
  mutable ByteView whole_;
};

// Boxes and masks are of no use on an image that is not of the size that they were drawn on.
Column image_column(const Annotations& all, const InputFile& file, const OpenOptions& options) {
  const auto files = std::make_shared<FileList>();
  files->paths.assign(all->file_names.items.begin(), all->file_names.items.end());
  files->starts.assign(all->file_names.offsets.begin(), all->file_names.offsets.end());
  const std::string_view name = file.name().substr(0, file.name().find('.'));
  const std::string split(name.substr(name.rfind('_') + 1));
  find_images(*files, file, options,
              {"../" + split, split, "images", "../images", "../images/" + split, ".."});
  const auto given = options.schema.find("image");
  const bool orient = given != options.schema.end() && given->second.orient;
  const auto check = [all, orient](const Value& image, int64_t row) {
    thread_local Decoder decoder;
    const Size stated = all->images[row].size;
    const ImageHeader header = decoder.open(image.bytes);
    const Size size =
        orient && header.orientation.transpose ? header.size.transposed() : header.size;
    if (stated.pixels() > 0 && stated != size) {
      fail_data("the image is {} x {}, but its annotations are for {} x {}{}", size.width,
                size.height, stated.width, stated.height,
                header.orientation.transpose && !orient
                    ? "; to turn images upright, pass schema={\"image\": Image(orient=True)}"
                    : "");
    }
    return image;
  };
  return {"image", Field::image(3, false), converted(image_files(files), check)};
}

template <class T, class Pick>
Column object_column(const Annotations& all, std::string name, const Field& field,
                     const Pick& pick) {
  RaggedBuilder<T> rows{{}, all->objects.offsets};
  rows.items.reserve(all->objects.items.size() * (field.shape.size() == 2 ? field.shape[1] : 1));
  for (const Object& object : all->objects.items) pick(object, rows.items);
  return {std::move(name), field,
          std::move(rows).finish(Value::Kind::kArray, field.dtype, field.shape)};
}

Column box_column(const Annotations& all, const OpenOptions& options) {
  const auto given = options.schema.find("boxes");
  const Field field = given != options.schema.end() && given->second.kind == Field::Kind::kBoxes
                          ? given->second
                          : Field::boxes();
  const bool corners = field.format == "xyxy";
  const float shift = field.format == "cxcywh" ? 0.5F : 0;
  return object_column<float>(
      all, "boxes", field, [&](const Object& object, std::vector<float>& out) {
        const auto [x, y, width, height, right, bottom] = object.box;
        out.insert(out.end(), {x + shift * width, y + shift * height, corners ? right : width,
                               corners ? bottom : height});
      });
}

std::vector<std::string> keypoint_names(const CocoAnnotations& all, int64_t points,
                                        const OpenOptions& options) {
  const auto given = options.schema.find("keypoints");
  if (given != options.schema.end() && !given->second.names.empty()) return given->second.names;
  std::vector<std::string> names(all.keypoint_names.offsets.size() - 1);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::span<const char> name = all.keypoint_names.row(static_cast<int64_t>(i));
    names[i].assign(name.begin(), name.end());
  }
  return std::ssize(names) == points ? names : std::vector<std::string>();
}

Dataset coco_dataset(const InputFile& file, const Bytes& bytes, const OpenOptions& options) {
  WireReader index(bytes, file.path);
  PlainBytes text(file, index);
  const Annotations all = std::make_shared<const CocoAnnotations>(CocoAnnotations::read(index));
  const int64_t rows = std::ssize(all->images);
  std::vector<int64_t> ids;
  for (const CocoAnnotations::Image& image : all->images) ids.push_back(image.id);
  std::vector<Column> columns = {
      image_column(all, file, options),
      {"image_id", Field::tensor(DType::kInt64), number_source(std::move(ids), DType::kInt64)}};
  const std::vector<Object>& objects = all->objects.items;
  if (!objects.empty()) {
    const Field integers = Field::tensor(DType::kInt64, {Shape::kRagged});
    columns.push_back(box_column(all, options));
    columns.push_back(object_column<int64_t>(
        all, "labels", integers, [](const Object& o, auto& out) { out.push_back(o.category); }));
    columns.push_back(
        object_column<float>(all, "area", Field::tensor(DType::kFloat32, {Shape::kRagged}),
                             [](const Object& o, auto& out) { out.push_back(o.area); }));
    columns.push_back(object_column<int64_t>(
        all, "iscrowd", integers, [](const Object& o, auto& out) { out.push_back(o.crowd); }));
  }
  if (std::ranges::any_of(
          objects, [](const Object& o) { return o.segmentation.offset != Place::kAbsent; })) {
    columns.push_back({"masks", Field::mask(), std::make_shared<CocoMasks>(all, std::move(text))});
  }
  if (!objects.empty() && !all->keypoints.empty()) {
    const Shape shape{Shape::kRagged, std::ssize(all->keypoints) / std::ssize(objects) / 3, 3};
    columns.push_back({"keypoints", Field::keypoints(keypoint_names(*all, shape[1], options)),
                       ragged_source({Value::Kind::kArray,
                                      DType::kFloat32,
                                      shape,
                                      rows,
                                      bytes_of_items(all->keypoints),
                                      all->objects.offsets,
                                      {},
                                      all})});
  }
  if (all->captions.offsets.size() > 1) {
    columns.push_back({"captions", Field::json(),
                       ragged_source({Value::Kind::kJson,
                                      DType::kUint8,
                                      {},
                                      rows,
                                      bytes_of_items(all->captions.items),
                                      all->captions.offsets,
                                      {},
                                      all})});
  }
  return Dataset(std::move(columns));
}

}  // namespace

// Captions join the objects of the same images. Other files follow each other.
Dataset open_coco(const Input& input, const OpenOptions& options) {
  const std::vector<Bytes> indexes = indexes_of(input, "coco", options, &scan_coco);
  std::vector<Dataset> parts;
  for (size_t i = 0; i < indexes.size(); ++i) {
    const Dataset next = coco_dataset(input.files[i], indexes[i], options);
    const auto same_images = [&](const Dataset& part) {
      return part.column("image").source->fingerprint() ==
                 next.column("image").source->fingerprint() &&
             part.location(0) == next.location(0);
    };
    const auto earlier = next.size() == 0 ? parts.end() : std::ranges::find_if(parts, same_images);
    if (earlier == parts.end()) {
      parts.push_back(next);
      continue;
    }
    for (const Column& column : std::span(next.columns()).subspan(2)) {
      if (earlier->find(column.name) != nullptr) {
        fail_argument("{} has {} for images that an earlier file has them for; open one of the two",
                      input.files[i].path, column.name);
      }
      *earlier = earlier->with_column(column);
    }
  }
  return parts.size() == 1 ? parts[0] : concat(parts);
}

}  // namespace headrace
