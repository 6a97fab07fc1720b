// Walks the B-tree of LMDB's main database, as 64-bit little-endian machines write it. The file is
// never mapped or locked, so it may be remote, read-only or damaged.

#include <algorithm>
#include <array>

#include "base/tasks.h"
#include "dataset/converted.h"
#include "formats/datum.h"
#include "formats/formats.h"
#include "formats/reading/column_builders.h"
#include "formats/reading/records.h"

namespace headrace {
namespace {

struct LmdbPage {
  enum Flag : uint8_t { kBranch = 1, kLeaf = 2 };

  uint64_t number;
  uint16_t unused;
  uint16_t flags;
  uint16_t nodes_end;  // Of the list of the nodes' offsets, which follows this.
  uint16_t free_end;
};

struct LmdbTree {
  uint32_t page_size;  // In the first of the two.
  uint16_t flags;
  uint16_t depth;
  std::array<uint64_t, 3> page_counts;
  uint64_t entries;
  uint64_t root;
};

struct LmdbMeta {
  LmdbPage page;
  uint32_t magic;
  uint32_t version;
  std::array<uint64_t, 2> mapping;
  LmdbTree free_pages;
  LmdbTree main;
  uint64_t last_page;
  uint64_t transaction;
};

struct LmdbNode {
  enum Flag : uint8_t { kOverflows = 1 };

  uint32_t size;   // Of the value; in a branch, the low bits of the child's page.
  uint16_t flags;  // In a branch, the high bits.
  uint16_t key_size;
};

// What some pages of one level hold.
struct LmdbLevel {
  std::vector<uint64_t> children;
  RaggedBuilder<char> keys;
  std::vector<Place> values;
};

class LmdbWalk {
 public:
  explicit LmdbWalk(const InputFile& file) : file_(file), meta_(read_meta(0)) {
    page_size_ = meta_.free_pages.page_size;
    if (page_size_ < 512 || page_size_ > 65536) fail_at(0, "its page size is impossible");
    if (const LmdbMeta second = read_meta(page_size_); second.transaction > meta_.transaction)
      meta_ = second;
    if (meta_.main.depth > 32) fail_at(0, "its tree is too deep");
  }

  LmdbLevel entries(std::atomic<int64_t>& done) const {
    constexpr size_t kPagesEach = 64;
    LmdbLevel level;
    if (meta_.main.depth > 0) level.children = {meta_.main.root};
    for (int depth = meta_.main.depth; depth > 0; --depth) {
      const std::vector<uint64_t> pages = std::exchange(level.children, {});
      std::vector<uint64_t> sorted = pages;
      std::ranges::sort(sorted);
      if (std::ranges::adjacent_find(sorted) != sorted.end())
        fail_at(0, "its tree names a page twice");
      std::vector<LmdbLevel> parts((pages.size() + kPagesEach - 1) / kPagesEach);
      run_tasks(std::ssize(parts), kWaitingThreads, 0, {}, [&](int64_t task, TaskState& /*state*/) {
        for (size_t i = task * kPagesEach; i < std::min(pages.size(), (task + 1) * kPagesEach);
             ++i) {
          read_page(pages[i], depth == 1, parts[task]);
          if (depth == 1) done += static_cast<int64_t>(file_.status.size / pages.size());
        }
      });
      for (const LmdbLevel& part : parts) {
        std::ranges::copy(part.children, std::back_inserter(level.children));
        std::ranges::copy(part.values, std::back_inserter(level.values));
        level.keys.append(part.keys);
      }
    }
    if (level.values.size() != meta_.main.entries)
      fail_at(0, "its tree does not hold the entries that it counts");
    return level;
  }

 private:
  [[noreturn]] void fail_at(uint64_t offset, std::string_view what) const {
    fail_data("{} is damaged at byte {}: {}", file_.path, offset, what);
  }

  void check_within(uint64_t page, uint64_t size) const {
    if (page > file_.status.size / page_size_ || page * page_size_ + size > file_.status.size) {
      fail_data("{} is cut off at byte {}, before the end of its page {}", file_.path,
                file_.status.size, page);
    }
  }

  ByteView read(uint64_t offset, uint64_t size, Scratch<uint8_t>& room) const {
    return file_.location.store()->read({file_.path, offset, size, file_.status.stamp}, room);
  }

  [[nodiscard]] LmdbMeta read_meta(uint64_t offset) const {
    Scratch<uint8_t> room;
    const auto meta = WireReader(read(offset, sizeof(LmdbMeta), room), file_.path).get<LmdbMeta>();
    if (meta.magic != 0xBEEFC0DE || meta.version != 1)
      fail_at(offset, "there is no head of a 64-bit LMDB");
    return meta;
  }

  void read_page(uint64_t number, bool leaf, LmdbLevel& level) const {
    check_within(number, page_size_);
    const uint64_t start = number * page_size_;
    Scratch<uint8_t> room;
    const ByteView bytes = read(start, page_size_, room);
    const std::string name = fmt::format("{}, in its page at byte {},", file_.path, start);
    WireReader offsets(bytes, name);
    const auto page = offsets.get<LmdbPage>();
    offsets.require(page.number == number && page.nodes_end >= sizeof page &&
                        (page.flags & (leaf ? LmdbPage::kLeaf : LmdbPage::kBranch)) != 0,
                    "it is not the page that the tree names");
    for (size_t left = (page.nodes_end - sizeof page) / 2; left > 0; --left) {
      WireReader in(bytes, name);
      in.bytes(offsets.get<uint16_t>());
      const auto node = in.get<LmdbNode>();
      if (!leaf) {
        level.children.push_back(uint64_t{node.flags} << 32 | node.size);
        continue;
      }
      if (node.flags > LmdbNode::kOverflows) {
        fail_data("{} has named databases or repeated keys, which are not supported", file_.path);
      }
      std::ranges::copy(text_of(in.bytes(node.key_size)), std::back_inserter(level.keys.items));
      level.keys.end_row();
      if (node.flags == LmdbNode::kOverflows) {
        const auto first = in.get<uint64_t>();
        check_within(first, sizeof page + node.size);
        level.values.push_back({first * page_size_ + sizeof page, node.size});
      } else {
        level.values.push_back({start + (in.bytes(node.size).data() - bytes.data()), node.size});
      }
    }
  }

  const InputFile& file_;
  LmdbMeta meta_;
  uint64_t page_size_;
};

Bytes scan_lmdb(const InputFile& file, std::atomic<int64_t>& done) {
  const LmdbLevel entries = LmdbWalk(file).entries(done);
  Bytes index;
  put<uint32_t>(index, 0);  // For PlainBytes: it is not compressed.
  put_array(index, entries.values);
  entries.keys.write(index);
  return index;
}

}  // namespace

Dataset open_lmdb(const Input& input, const OpenOptions& options) {
  RaggedBuilder<char> keys;
  const auto read_rest = [&](size_t /*number*/, Records::File& file, WireReader& index) {
    file.rows = std::ssize(file.parts.emplace_back(index.array<Place>()));
    keys.append(index);
  };
  Records records = read_records(input, indexes_of(input, "lmdb", options, &scan_lmdb), read_rest);
  const Column key{"key", Field::bytes(), std::move(keys).finish(Value::Kind::kBytes)};
  const Column value{"value", Field::bytes(), record_sources(std::move(records), input)[0]};
  if (options.datum != false && value.source->size() > 0) {
    const Sample first = Dataset({value}).raw(0);
    if (std::vector<Column> columns = datum_columns(value.source, first[0].value.bytes);
        !columns.empty()) {
      columns.push_back(key);
      return Dataset(std::move(columns));
    }
    if (options.datum == true)
      fail_data("the first value of {} is not a Datum", input.files[0].path);
  }
  return Dataset({key, value});
}

}  // namespace headrace
