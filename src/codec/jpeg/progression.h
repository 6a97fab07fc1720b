#pragma once

#include <array>
#include <optional>

#include "codec/jpeg/frame.h"
#include "codec/jpeg/scan.h"

namespace headrace::jpeg {

// What one scan of a progressive file holds.
struct Stage {
  int components = 0;
  std::array<int, kMaxComponents> component{};
  std::array<const HuffmanSpec*, kMaxComponents> huffman{};  // Null where DC is refined.
  int first = 0;  // Of the coefficients, in the order of the bit stream. DC comes alone.
  int last = 0;
  bool refines = false;  // Whether it adds one bit to what earlier scans gave.
  int shift = 0;         // The place of its lowest bit.
  Size units;            // MCUs, or the blocks of a lone component.
  int interval = 0;      // Units from one restart to the next.
};

// Walks the scans of a progressive file whose header libjpeg has accepted. It is stricter than
// libjpeg: it stops at anything that encoders do not write.
class Progression {
 public:
  Progression(const Frame& frame, ByteView file);

  // Loads the bits of the next scan. Returns null at the end, or at something odd.
  const Stage* next(Scan& scan);
  // Whether the file has ended as it should, with every bit of every coefficient given once.
  [[nodiscard]] bool complete() const;

 private:
  [[nodiscard]] bool read_tables(ByteView segment);
  [[nodiscard]] bool read_stage(ByteView segment);
  [[nodiscard]] bool note_bits(int component, int high);

  const Frame& frame_;
  ByteView rest_;
  ByteView components_;  // As the frame's header lists them.
  int restart_interval_ = 0;
  int scans_ = 0;
  bool ended_ = false;
  std::array<std::array<std::optional<HuffmanSpec>, 4>, 2> tables_;          // DC, then AC.
  std::array<std::array<int8_t, kBlockSize>, kMaxComponents> lowest_bit_{};  // -1 before any.
  Stage stage_;
};

}  // namespace headrace::jpeg
