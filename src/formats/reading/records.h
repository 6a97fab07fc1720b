#pragma once

#include <memory>
#include <vector>

#include "base/hash.h"
#include "formats/reading/scanner.h"
#include "headrace/groups.h"

namespace headrace {

// Where the bytes of a value lie in the plain bytes of its file.
struct Place {
  static constexpr uint64_t kAbsent = UINT64_MAX;

  uint64_t offset = kAbsent;
  uint64_t size = 0;
};

// Rows whose parts are each a run of bytes in a file. This is the one reader of tar, TFRecord,
// RecordIO and LMDB. If a file is compressed, its rows are read in groups.
struct Records {
  struct File {
    PlainBytes bytes;
    int64_t rows = 0;
    // For each part, a place for each row, or none at all. If the file is compressed, the rows
    // follow each other in it.
    std::vector<std::vector<Place>> parts = {};
  };

  std::vector<File> files;
  size_t parts = 1;
  // Throws Error if the bytes of a part are damaged.
  void (*check)(ByteView bytes) = nullptr;
};

// A file for each of `indexes`, which begin with its PlainBytes. `read_rest` takes the remainder.
using ReadRest = std::function<void(size_t number, Records::File& file, WireReader& index)>;
Records read_records(const Input& input, std::vector<Bytes> indexes, const ReadRest& read_rest);

// A source of kBytes values for each part.
std::vector<SourcePtr> record_sources(Records records, const Input& input);

}  // namespace headrace
