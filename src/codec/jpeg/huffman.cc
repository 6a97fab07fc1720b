#include "codec/jpeg/huffman.h"

#include <algorithm>

namespace headrace::jpeg {

bool HuffmanSpec::valid(bool ac) const {
  int total = 0;
  int space = 0;
  for (int i = 0; i < kMaxCodeLength; ++i) {
    total += counts[i];
    space += counts[i] << (kMaxCodeLength - 1 - i);
  }
  if (total > static_cast<int>(symbols.size()) || space >= 1 << kMaxCodeLength) return false;
  return ac || std::all_of(symbols.begin(), symbols.begin() + total,
                           [](uint8_t size) { return size <= 15; });
}

bool HuffmanCode::assign(const HuffmanSpec& spec, bool ac) {
  if (assigned_ && ac == ac_ && spec == spec_) return false;
  spec_ = spec;
  ac_ = ac;
  assigned_ = true;
  int code = 0;
  int index = 0;
  for (int i = 0; i < kMaxCodeLength; ++i) {
    offsets_[i] = index - code;
    index += spec.counts[i];
    code += spec.counts[i];
    limits_[i] = static_cast<uint32_t>(code) << (kMaxCodeLength - 1 - i);
    code <<= 1;
  }
  return true;
}

}  // namespace headrace::jpeg
