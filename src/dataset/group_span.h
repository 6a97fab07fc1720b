#pragma once

#include <exception>
#include <vector>

#include "base/buffer_pool.h"
#include "headrace/dataset.h"
#include "headrace/groups.h"

namespace headrace {

// The values that some indexes of an order take from groups of rows. It is planned, then each of
// its pieces is decoded, perhaps on many threads, and then it is only read.
class GroupSpan {
 public:
  // `rows` are those of `dataset` from the index `begin` on; negative ones stand for none.
  // `columns` are those of one grouping.
  GroupSpan(const Dataset& dataset, std::vector<size_t> columns, int64_t begin,
            std::vector<int64_t> rows);

  [[nodiscard]] int64_t begin() const { return begin_; }
  [[nodiscard]] int64_t end() const { return begin_ + std::ssize(rows_); }
  [[nodiscard]] int64_t rows_wanted() const { return wanted_; }
  [[nodiscard]] std::span<const int64_t> rows(int64_t index, size_t count) const {
    return std::span(rows_).subspan(index - begin_, count);
  }

  // In the order in which they are first needed.
  [[nodiscard]] size_t pieces() const { return pieces_.size(); }
  // Negative if the index takes nothing from a group.
  [[nodiscard]] int32_t piece_at(int64_t index) const { return places_[index - begin_].piece; }
  // About: what it keeps of all pieces, and what decoding one of them takes.
  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] uint64_t group_bytes(size_t piece) const { return pieces_[piece].group_bytes; }
  // A failure is kept for the piece's rows. With `keep`, a small table goes through the cache of
  // blocks.
  void decode(size_t piece, bool keep);
  // Whether `arrange` must follow the last piece, before any value is read. It puts columns of
  // single numbers into the order of the indexes, one by one while each fits the CPU's cache.
  [[nodiscard]] bool needs_arranging() const { return needs_arranging_; }
  void arrange(BufferPool& pool);

  // The value as its group has it, which points into the span, or nothing if the column is not from
  // a group. Throws the failure of its piece.
  [[nodiscard]] std::optional<Value> value(int64_t index, size_t column) const;
  // What keeps such a value alive without the span.
  [[nodiscard]] const SourcePtr& source_of(int64_t index, size_t column) const {
    return pieces_[piece_at(index)].sources[slots_[column]];
  }
  // Copies a dense column for `count` indexes, or returns false if one of them needs `value`.
  [[nodiscard]] bool gather(int64_t index, size_t count, size_t column, const Field& field,
                            uint8_t* out) const;

 private:
  struct Place {
    int32_t piece = -1;
    int32_t row = 0;  // In the piece.
  };
  // The rows that the span takes from one group.
  struct Piece {
    const GroupTable* table;
    int64_t group;
    std::vector<Source::Grouped> columns = {};  // For each of `columns_`.
    int64_t uses = 0;
    uint64_t group_bytes = 0;
    std::vector<int32_t> kept = {};  // The rows of the group, unless all are kept.
    std::vector<SourcePtr> sources = {};
    std::exception_ptr error = {};
  };

  void find_places(const Dataset& dataset);
  void thin_out();

  Dataset dataset_;
  std::vector<size_t> columns_;
  std::vector<int32_t> slots_;  // For each column of the data set, its place in `columns_`, or -1.
  int64_t begin_;
  std::vector<int64_t> rows_;
  std::vector<Place> places_;
  std::vector<Piece> pieces_;
  std::vector<const uint8_t*> dense_;  // For each column and piece; null unless it is one array.
  std::vector<Value> arranged_;        // For each column; missing unless it is.
  bool needs_arranging_ = false;
  int64_t wanted_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace headrace
