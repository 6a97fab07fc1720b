#include "loader/memory_cache.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "base/arithmetic.h"

namespace headrace {
namespace {

// A record is a RecordHead, then for each column a ColumnHead, its extents, bytes and name.
struct RecordHead {
  MemoryCache::Transposed transposed;
  uint64_t columns;
};

struct ColumnHead {
  uint64_t size;
  uint32_t name_size;
  Value::Kind kind;
  DType dtype;
  uint8_t rank;

  [[nodiscard]] size_t total() const {
    return round_up<size_t>(sizeof *this + rank * sizeof(int64_t) + size + name_size, 8);
  }
};

ColumnHead head_of(const NamedValue& column) {
  const Value& value = column.value;
  return {value.bytes.size(), static_cast<uint32_t>(column.name.size()), value.kind, value.dtype,
          static_cast<uint8_t>(value.shape.size())};
}

}  // namespace

MemoryCache::MemoryCache(int64_t rows, uint64_t bytes) {
  bytes = std::max<uint64_t>(bytes, 4096);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  memory_ = {static_cast<uint8_t*>(memory), bytes};
  used_ = static_cast<uint64_t*>(memory);
  // Rows beyond the table are never kept; the rest of the memory could not hold them anyway.
  offsets_ = {used_ + 1, std::min<uint64_t>(rows, bytes / 64)};
  *used_ = sizeof *used_ + offsets_.size_bytes();
}

MemoryCache::~MemoryCache() { munmap(memory_.data(), memory_.size()); }

bool MemoryCache::full() const {
  return std::atomic_ref(*used_).load(std::memory_order_relaxed) >= memory_.size();
}

uint64_t MemoryCache::offset_of(int64_t row) const {
  if (row >= std::ssize(offsets_)) return 0;
  return std::atomic_ref(offsets_[row]).load(std::memory_order_acquire);
}

bool MemoryCache::get(int64_t row, Sample& sample, Transposed& transposed) const {
  const uint64_t offset = offset_of(row);
  if (offset == 0) return false;
  const auto& record = *reinterpret_cast<const RecordHead*>(&memory_[offset]);
  transposed = record.transposed;
  sample.resize(record.columns);
  const uint8_t* next = &memory_[offset + sizeof record];
  for (auto& [name, value] : sample) {
    const auto& head = *reinterpret_cast<const ColumnHead*>(next);
    const auto* extents = reinterpret_cast<const int64_t*>(next + sizeof head);
    const auto* bytes = reinterpret_cast<const uint8_t*>(extents + head.rank);
    value = {head.kind, head.dtype, Shape(std::span(extents, head.rank)), {bytes, head.size}, {}};
    name = text_of({bytes + head.size, head.name_size});
    next += head.total();
  }
  return true;
}

void MemoryCache::put(int64_t row, const Sample& sample, Transposed transposed) {
  if (row >= std::ssize(offsets_)) return;
  size_t size = sizeof(RecordHead);
  for (const NamedValue& column : sample) size += head_of(column).total();
  if (size > memory_.size() / 2) return;
  const uint64_t offset = std::atomic_ref(*used_).fetch_add(size, std::memory_order_relaxed);
  if (offset + size > memory_.size()) return;

  new (&memory_[offset]) RecordHead{transposed, sample.size()};
  uint8_t* next = &memory_[offset + sizeof(RecordHead)];
  for (const NamedValue& column : sample) {
    const auto* head = new (next) ColumnHead(head_of(column));
    auto* out = reinterpret_cast<uint8_t*>(
        std::ranges::copy(column.value.shape, reinterpret_cast<int64_t*>(next + sizeof *head)).out);
    std::ranges::copy(bytes_of(column.name), std::ranges::copy(column.value.bytes, out).out);
    next += head->total();
  }
  std::atomic_ref(offsets_[row]).store(offset, std::memory_order_release);
}

}  // namespace headrace
