#include "formats/coco/masks.h"

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/fail.h"

namespace headrace {
namespace {

// COCO counts pixels column by column.
void fill_run(int64_t begin, int64_t end, Size size, uint8_t* mask) {
  while (begin < end) {
    const int64_t x = begin / size.height;
    const int64_t stop = std::min(end, (x + 1) * size.height);
    for (int64_t y = begin % size.height; begin < stop; ++y, ++begin) mask[y * size.width + x] = 1;
  }
}

// The outline is walked on a grid five times as fine. The inside begins or ends wherever it passes
// the middle of a column of pixels.
class Outline {
 public:
  static constexpr int kScale = 5;
  struct Point {
    int x;
    int y;
  };

  explicit Outline(Size size) : size_(size) {}

  void add_edge(Point from, Point to) {
    const bool flat = std::abs(to.x - from.x) >= std::abs(to.y - from.y);
    // Both directions of an edge must round alike, so it is measured from its lower end.
    const bool backward = flat ? from.x > to.x : from.y > to.y;
    if (backward) std::swap(from, to);
    const int steps = flat ? to.x - from.x : to.y - from.y;
    const double slope =
        steps == 0 ? 0 : static_cast<double>(flat ? to.y - from.y : to.x - from.x) / steps;
    for (int i = 0; i <= steps; ++i) {
      const int step = backward ? steps - i : i;
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): the format rounds so.
      const int across = static_cast<int>((flat ? from.y : from.x) + slope * step + 0.5);
      visit(flat ? Point{from.x + step, across} : Point{across, from.y + step});
    }
  }

  void fill(uint8_t* mask) {
    std::ranges::sort(crossings_);
    crossings_.push_back(int64_t{size_.width} * size_.height);
    for (size_t i = 0; i + 1 < crossings_.size(); i += 2)
      fill_run(crossings_[i], crossings_[i + 1], size_, mask);
  }

 private:
  void visit(Point point) {
    const Point last = std::exchange(last_, point);
    if (!std::exchange(begun_, true) || point.x == last.x) return;
    const int left = point.x < last.x ? point.x : point.x - 1;
    if (left % kScale != kScale / 2 || left / kScale >= size_.width) return;
    const double y = (std::min(point.y, last.y) + 0.5) / kScale - 0.5;
    crossings_.push_back(int64_t{left / kScale} * size_.height +
                         static_cast<int64_t>(std::ceil(std::clamp<double>(y, 0, size_.height))));
  }

  Size size_;
  Point last_{};
  bool begun_ = false;
  std::vector<int64_t> crossings_;
};

void draw_polygon(simdjson::dom::array numbers, Size size, uint8_t* mask) {
  const double limit = 16.0 * std::max(size.width, size.height);
  std::vector<int> fine;
  for (const double number : numbers) {
    if (std::abs(number) > limit)
      fail_data("a polygon has a point at {}, far outside its image", number);
    fine.push_back(static_cast<int>(Outline::kScale * number + 0.5));  // NOLINT(*-roundings)
  }
  Outline outline(size);
  for (size_t i = 0, count = fine.size() / 2; i < count; ++i) {
    const size_t next = (i + 1) % count;
    outline.add_edge({fine[2 * i], fine[2 * i + 1]}, {fine[2 * next], fine[2 * next + 1]});
  }
  outline.fill(mask);
}

// Each letter holds five bits and whether more follow. From the fourth on, a run is stored as its
// difference from the one before the last.
std::vector<int64_t> runs_in(std::string_view text) {
  std::vector<int64_t> runs;
  int64_t run = 0;
  int shift = 0;
  for (const char letter : text) {
    const int code = letter - '0';
    if (code < 0 || code > 63 || shift > 30) fail_data("a mask's run lengths are malformed");
    run |= int64_t{code & 31} << shift;
    shift += 5;
    if ((code & 32) != 0) continue;
    if ((code & 16) != 0) run -= int64_t{1} << shift;
    runs.push_back(
        std::clamp<int64_t>(run + (runs.size() > 2 ? runs[runs.size() - 2] : 0), -1, INT32_MAX));
    run = shift = 0;
  }
  return runs;
}

void draw_runs(simdjson::dom::object coded, Size size, uint8_t* mask) {
  const int64_t height = coded["size"].at(0);
  const int64_t width = coded["size"].at(1);
  if (height != size.height || width != size.width) {
    fail_data("a mask is {} x {}, but its image is {} x {}", width, height, size.width,
              size.height);
  }
  std::vector<int64_t> runs;
  if (coded["counts"].is_string()) {
    runs = runs_in(coded["counts"]);
  } else {
    for (const int64_t run : coded["counts"].get_array()) runs.push_back(run);
  }
  int64_t at = 0;
  for (size_t i = 0; i < runs.size(); at += runs[i++]) {
    if (runs[i] < 0 || runs[i] > height * width - at)
      fail_data("a mask's runs do not fit its image");
    if (i % 2 == 1) fill_run(at, at + runs[i], size, mask);
  }
}

}  // namespace

void draw_segmentation(std::string_view json, Size size, uint8_t* mask) try {
  thread_local simdjson::dom::parser parser;
  const simdjson::dom::element top = parser.parse(json.data(), json.size());
  if (top.is_object()) return draw_runs(top, size, mask);
  const simdjson::dom::array polygons = top;
  // Some tools leave out the outer list.
  if (polygons.size() > 0 && polygons.at(0).is_number()) return draw_polygon(polygons, size, mask);
  for (const simdjson::dom::array polygon : polygons) draw_polygon(polygon, size, mask);
} catch (const simdjson::simdjson_error& error) {
  fail_data("a segmentation is malformed: {}", error.what());
}

}  // namespace headrace
