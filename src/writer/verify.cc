#include <algorithm>
#include <mutex>
#include <set>

#include "base/tasks.h"
#include "formats/native/deletions.h"
#include "formats/native/stored_tiles.h"
#include "writer/fitting.h"

namespace headrace {
namespace {

using namespace native;

void verify_image(const Shard& shard, const ColumnSpec& column, const Cell& cell, ByteView bytes,
                  Fitter& fitter) {
  ImageFacts facts;
  const ByteView file = bytes.first(bytes.size() - cell.seek_point_bytes);
  try {
    fitter.check(column, {.kind = Value::Kind::kEncodedImage, .bytes = file}, facts);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
    fail_data("{} holds a bad image at byte {}: {}", shard.path(), cell.piece.offset, error.what());
  }
  const auto [size, channels, orientation] = facts.header;
  if (cell.shape != Shape{size.height, size.width} || cell.transposed != orientation.transpose ||
      (cell.seek_point_bytes > 0 &&
       !std::ranges::equal(bytes.last(cell.seek_point_bytes), facts.seek_points))) {
    fail_damaged(shard.path(), "the size or the seek points of an image are not its own");
  }
}

void verify_shard(const std::shared_ptr<const Shard>& shard, const Schema& schema,
                  TaskState& state) {
  const ShardEntry& entry = shard->entry();
  if (read_trailer(shard->store(), shard->path()) != entry.footer) {
    fail_damaged(shard->path(), "it does not start and end as it was written");
  }
  PieceReader reader(shard->store(), shard->path());
  Fitter fitter(true);
  for (int64_t row = 0; row < entry.rows && !state.stopped; ++row, ++state.done) {
    for (size_t i = entry.first_column; entry.has_column(i); ++i) {
      const Shard::Found cell = shard->cell(i, row);
      if (cell.form == Cell::Form::kPiece) {
        reader.read(cell.piece, schema[i].compression, entry.footer.offset);
      } else if (cell.form == Cell::Form::kImageFile) {
        verify_image(*shard, schema[i], cell,
                     reader.read(cell.piece, Compression::kRaw, entry.footer.offset), fitter);
      } else if (cell.form == Cell::Form::kTiles) {
        const auto tiles = stored_tiles(shard, cell, schema[i]);
        static_cast<void>(tiles->crop(tiles->whole()));
      }
    }
  }
}

}  // namespace

std::vector<std::string> verify(const Location& location, std::optional<int64_t> version,
                                const ProgressCallback& progress) {
  const auto catalog = std::make_shared<const Catalog>(location);
  std::mutex mutex;
  std::vector<std::string> faults;
  const auto noting_faults = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      // A fault of the network says nothing about the file.
      if (catalog->store().remote() && error.kind() == ErrorKind::kIo) throw;
      const std::scoped_lock lock(mutex);
      faults.emplace_back(error.what());
    }
  };

  struct Task {
    std::shared_ptr<const Shard> shard;
    std::shared_ptr<const Schema> schema;
  };
  std::vector<Task> tasks;
  std::set<std::string> seen;
  int64_t rows = 0;
  const auto add = [&](const std::vector<ShardEntry>& entries, const Schema& columns) {
    const auto schema = std::make_shared<const Schema>(columns);
    for (const ShardEntry& entry : entries) {
      if (!seen.insert(entry.name).second) continue;
      tasks.push_back({std::make_shared<const Shard>(catalog, schema, entry), schema});
      rows += std::min(entry.rows, INT64_MAX - rows);
    }
  };
  const int64_t newest = catalog->newest_version();
  if (newest == 0 || (version && (*version < 1 || *version > newest))) {
    static_cast<void>(catalog->open(version));  // It says what is missing.
  }
  for (int64_t number = version.value_or(1); number <= version.value_or(newest); ++number) {
    noting_faults([&] {
      const bool needed = version || number == newest;
      const Manifest manifest = needed ? catalog->open(number) : catalog->read(number);
      add(manifest.shards, manifest.schema);
      add(manifest.deletions, Deletions::schema());
      if (needed) static_cast<void>(Deletions(catalog, manifest));
    });
  }
  run_tasks(std::ssize(tasks), 0, rows, progress, [&](int64_t task, TaskState& state) {
    noting_faults([&] { verify_shard(tasks[task].shard, *tasks[task].schema, state); });
  });
  std::ranges::sort(faults);
  faults.erase(std::unique(faults.begin(), faults.end()), faults.end());
  return faults;
}

}  // namespace headrace
