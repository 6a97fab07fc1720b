#include "headrace/survey.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/fail.h"
#include "base/hash.h"
#include "base/tasks.h"
#include "dataset/row_scanner.h"
#include "headrace/decoder.h"
#include "headrace/random.h"

namespace headrace {
namespace {

struct Content {
  std::array<uint64_t, 2> hash{};
  int64_t row = -1;  // Unless it has any.

  auto operator<=>(const Content&) const = default;
};

// Where each task starts, and then the end. None shares a group with another.
std::vector<int64_t> task_starts(const Dataset& dataset) {
  constexpr int64_t kTasks = 256;
  std::vector<int64_t> starts = dataset.heaviest().source->group_starts();
  if (!starts.empty()) return starts;
  for (int64_t row = 0; row < dataset.size(); row += dataset.size() / kTasks + 16)
    starts.push_back(row);
  starts.push_back(dataset.size());
  return starts;
}

Content content_of(const Sample& sample, int64_t row, const std::vector<bool>& counted) {
  Content content;
  for (size_t i = 0; i < sample.size(); ++i) {
    const Value& value = sample[i].value;
    if (!counted[i] || value.kind == Value::Kind::kMissing) continue;
    const uint64_t shape =
        hash64(bytes_of_items(std::span(value.shape.begin(), value.shape.end())));
    const Hash128 hash =
        hash128(value.bytes, make_key({content.hash[0], content.hash[1], shape, i}));
    content = {std::bit_cast<std::array<uint64_t, 2>>(hash), row};
  }
  return content;
}

}  // namespace

Survey survey(const Dataset& dataset, const ProgressCallback& progress) {
  std::vector<bool> counted;
  for (const auto& [name, field, source] : dataset.columns()) {
    if (source->needs_host()) fail_argument("cannot survey '{}': the host holds it", name);
    counted.push_back(field.kind == Field::Kind::kImage);
  }
  if (std::ranges::count(counted, true) == 0) counted.flip();

  Survey result;
  std::mutex mutex;
  std::vector<Content> contents(dataset.size());
  const std::vector<int64_t> starts = task_starts(dataset);
  run_tasks(std::ssize(starts) - 1, 0, dataset.size(), progress,
            [&](int64_t task, TaskState& state) {
              RowScanner scanner(dataset, starts[task], starts[task + 1]);
              Decoder decoder;
              std::vector<uint8_t> points;
              for (int64_t row = starts[task]; row < starts[task + 1] && !state.stopped;
                   ++row, ++state.done) {
                try {
                  contents[row] = naming_row(dataset, row, [&] {
                    const Sample& sample = scanner.read(row);
                    for (const auto& [name, value] : sample) {
                      if (value.kind != Value::Kind::kEncodedImage) continue;
                      decoder.open(value.bytes);
                      decoder.find_seek_points(points);
                    }
                    return content_of(sample, row, counted);
                  });
                } catch (const SampleError& error) {
                  const std::scoped_lock lock(mutex);
                  result.unreadable.push_back(error);
                }
              }
            });

  std::ranges::sort(result.unreadable, {}, &SampleError::index);
  std::erase_if(contents, [](const Content& content) { return content.row < 0; });
  std::ranges::sort(contents);
  for (size_t i = 1; i < contents.size(); ++i) {
    if (contents[i].hash != contents[i - 1].hash) continue;
    if (i == 1 || contents[i].hash != contents[i - 2].hash)
      result.duplicates.push_back({contents[i - 1].row});
    result.duplicates.back().push_back(contents[i].row);
  }
  std::ranges::sort(result.duplicates);
  return result;
}

}  // namespace headrace
