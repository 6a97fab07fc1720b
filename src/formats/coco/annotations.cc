#include "formats/coco/annotations.h"

#include <simdjson.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "formats/reading/column_builders.h"

namespace headrace {
namespace {

namespace json = simdjson::ondemand;

constexpr size_t kMaxKeypoints = 4096;

// Some tools write ids and sizes as text or with a point.
int64_t whole_number(json::value value) {
  std::string_view token = trimmed(value.raw_json_token());
  if (token == "true" || token == "false") return token == "true" ? 1 : 0;
  std::string_view digits = token;
  if (digits.size() > 2 && digits.starts_with('"')) digits = digits.substr(1, digits.size() - 2);
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  const std::optional<int64_t> number = integer_in<int64_t>(digits);
  if (!number) fail_data("{} is not an integer", token.substr(0, 40));
  return *number;
}

class CocoParser {
 public:
  explicit CocoParser(ByteView text) : text_(text) {}

  void read(json::object top) {
    bool has_images = false;
    for (json::field field : top) {
      if (field.key() == "images") {
        has_images = true;
        for (json::value image : field.value().get_array()) read_image(image);
      } else if (field.key() == "annotations") {
        for (json::value annotation : field.value().get_array()) read_annotation(annotation);
      } else if (field.key() == "categories" && field.value().type() == json::json_type::array) {
        for (json::value category : field.value().get_array()) read_category(category);
      }
    }
    if (!has_images) fail_data("it has no \"images\"");
  }

  [[nodiscard]] size_t offset() const { return offset_; }

  CocoAnnotations finish() {
    std::unordered_map<int64_t, size_t> rows;
    for (const CocoAnnotations::Image& image : all_.images) {
      if (!rows.emplace(image.id, rows.size()).second)
        fail_data("two images have the id {}", image.id);
    }
    std::vector<std::vector<const Note*>> by_image(rows.size());
    for (const Note& note : notes_) {
      offset_ = note.offset;
      const auto found = rows.find(note.image);
      if (found == rows.end())
        fail_data("an annotation is of image {}, which is not listed", note.image);
      by_image[found->second].push_back(&note);
    }
    const bool captioned =
        std::ranges::any_of(notes_, [](const Note& n) { return !n.caption.empty(); });
    for (const std::vector<const Note*>& notes : by_image) {
      std::string captions;
      for (const Note* note : notes) {
        if (!note->caption.empty())
          captions.append(captions.empty() ? "" : ",").append(note->caption);
        if (!note->boxed) continue;
        all_.objects.items.push_back(note->object);
        std::copy_n(points_.begin() + note->first_number, note->numbers,
                    std::back_inserter(all_.keypoints));
        all_.keypoints.resize(all_.objects.items.size() * most_numbers_);
      }
      all_.objects.end_row();
      if (!captioned) continue;
      std::ranges::copy('[' + captions + ']', std::back_inserter(all_.captions.items));
      all_.captions.end_row();
    }
    return std::move(all_);
  }

 private:
  struct Note {
    CocoAnnotations::Object object;
    int64_t image = 0;
    size_t offset = 0;
    std::string_view caption;  // As JSON.
    int64_t first_number = 0;  // Of its keypoints.
    size_t numbers = 0;
    bool boxed = false;
  };

  size_t offset_of(std::string_view token) const { return token.data() - text_of(text_).data(); }

  void read_image(json::value value) {
    offset_ = offset_of(value.raw_json_token());
    std::optional<int64_t> id;
    std::string name;
    std::array<int64_t, 2> sides{};
    for (json::field field : value.get_object()) {
      const json::raw_json_string key = field.key();
      if (key == "id") id = whole_number(field.value());
      if (key == "file_name") name = std::string_view(field.value());
      if (key == "width" || key == "height")
        sides[key == "width" ? 0 : 1] = whole_number(field.value());
      // LVIS has only this, which ends in the folder and the name.
      if (key == "coco_url" && name.empty()) {
        const std::string_view url = field.value();
        name = url.substr(url.rfind('/', url.rfind('/') - 1) + 1);
      }
    }
    if (!id || name.empty()) fail_data("an image lacks its id or its file_name");
    const bool sized = sides[0] != 0 || sides[1] != 0;
    all_.images.push_back({*id, sized ? checked_image_size(sides[0], sides[1]) : Size{}});
    std::ranges::replace(name, '\\', '/');
    std::ranges::copy(name, std::back_inserter(all_.file_names.items));
    all_.file_names.end_row();
  }

  // The names are of use only if all categories that have any agree.
  void read_category(json::value category) {
    json::array names;
    if (category.type() != json::json_type::object ||
        category["keypoints"].get(names) != simdjson::SUCCESS)
      return;
    RaggedBuilder<char> own;
    for (json::value name : names) {
      if (name.type() != json::json_type::string) return;
      std::ranges::copy(std::string_view(name), std::back_inserter(own.items));
      own.end_row();
    }
    if (own.items.empty()) return;
    const bool agrees = !std::exchange(has_named_, true) || own.items == all_.keypoint_names.items;
    all_.keypoint_names = agrees ? own : RaggedBuilder<char>();
  }

  void read_annotation(json::value value) {
    Note note;
    offset_ = note.offset = offset_of(value.raw_json_token());
    note.first_number = std::ssize(points_);
    CocoAnnotations::Object& object = note.object;
    std::optional<int64_t> image;
    std::optional<int64_t> category;
    std::optional<double> area;
    std::array<double, 4> box{};
    for (json::field field : value.get_object()) {
      const json::raw_json_string key = field.key();
      json::value item = field.value();
      if (item.type() == json::json_type::null) continue;
      if (key == "segmentation") {
        const std::string_view raw = simdjson::to_json_string(item);
        if (trimmed(raw) != "[]") object.segmentation = {offset_of(raw), raw.size()};
      } else if (key == "bbox") {
        size_t count = 0;
        for (const double number : item.get_array()) box[count++ % 4] = number;
        note.boxed = count == 4;
      } else if (key == "keypoints") {
        for (const double number : item.get_array()) points_.push_back(static_cast<float>(number));
      } else if (key == "caption") {
        note.caption = trimmed(item.raw_json_token());
        static_cast<void>(std::string_view(item));
      } else if (key == "area") {
        area = double(item);
      } else if (key == "image_id" || key == "category_id") {
        (key == "image_id" ? image : category) = whole_number(item);
      } else if (key == "iscrowd") {
        object.crowd = whole_number(item) != 0 ? 1 : 0;
      }
    }
    if (!image || (note.boxed ? !category : note.caption.empty())) {
      fail_data(
          "an annotation needs image_id, and a caption or else category_id and a bbox of 4 "
          "numbers");
    }
    note.image = *image;
    object.category = category.value_or(0);
    const auto [x, y, width, height] = box;
    object.area = static_cast<float>(area.value_or(width * height));
    std::ranges::transform(std::array{x, y, width, height, x + width, y + height},
                           object.box.begin(),
                           [](double number) { return static_cast<float>(number); });
    note.numbers = points_.size() - note.first_number;
    if (note.numbers % 3 != 0 || note.numbers > 3 * kMaxKeypoints) {
      fail_data("keypoints must be up to {} triples", kMaxKeypoints);
    }
    most_numbers_ = std::max(most_numbers_, note.numbers);
    notes_.push_back(note);
  }

  ByteView text_;
  size_t offset_ = 0;  // Of the entry at hand.
  CocoAnnotations all_;
  std::vector<Note> notes_;
  std::vector<float> points_;
  size_t most_numbers_ = 0;
  bool has_named_ = false;
};

}  // namespace

// The bytes come from a Scratch, whose slack is the padding that simdjson needs.
CocoAnnotations CocoAnnotations::parse(ByteView text, const std::string& path) {
  static_assert(Scratch<uint8_t>::kSlack >= simdjson::SIMDJSON_PADDING);
  const ByteView body = bytes_of(without_byte_order_mark(text_of(text)));
  const std::string_view bare = trimmed(text_of(body));
  if (!bare.starts_with('{')) fail_data("{} is not COCO's JSON, which is one object", path);
  if (!bare.ends_with('}')) fail_data("{} is cut off at byte {}", path, text.size());
  CocoParser coco(text);
  std::string reason;
  try {
    json::parser parser;
    json::document document =
        parser.iterate(body.data(), body.size(), body.size() + simdjson::SIMDJSON_PADDING);
    coco.read(document.get_object());
    if (document.current_location().error() == simdjson::SUCCESS) fail_data("more follows its end");
    return coco.finish();
  } catch (const simdjson::simdjson_error& error) {
    reason = error.what();
  } catch (const Error& error) {
    reason = error.what();
  }
  fail_data("{} is not sound COCO JSON, at or after byte {}: {}", path, coco.offset(), reason);
}

void CocoAnnotations::write(Bytes& out) const {
  put_array(out, images);
  file_names.write(out);
  objects.write(out);
  captions.write(out);
  put_array(out, keypoints);
  keypoint_names.write(out);
}

CocoAnnotations CocoAnnotations::read(WireReader& in) {
  CocoAnnotations all;
  all.images = in.array<Image>();
  all.file_names.append(in);
  all.objects.append(in);
  all.captions.append(in);
  all.keypoints = in.array<float>();
  all.keypoint_names.append(in);
  in.require(all.objects.offsets.size() == all.images.size() + 1 &&
                 all.file_names.offsets.size() == all.images.size() + 1,
             "its index does not fit its images");
  return all;
}

}  // namespace headrace
