#include "formats/tar.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr uint64_t kTarBlock = 512;

std::string_view up_to_null(std::string_view text) { return text.substr(0, text.find('\0')); }

// Octal text, or GNU's base 256.
std::optional<uint64_t> number_in(std::string_view field) {
  if (field[0] != '\x80') {
    const std::string_view digits = trimmed(up_to_null(field));
    return digits.empty() ? 0 : integer_in(digits, 8);
  }
  uint64_t number = 0;
  for (const char byte : field.substr(1)) {
    if (number >> 54 != 0) return std::nullopt;
    number = number << 8 | static_cast<uint8_t>(byte);
  }
  return number;
}

// Some old writers summed signed bytes.
bool has_its_checksum(std::string_view header) {
  constexpr size_t kField = 148;
  int64_t plain = 0;
  int64_t with_sign = 0;
  for (size_t i = 0; i < header.size(); ++i) {
    const char byte = i - kField < 8 ? ' ' : header[i];
    plain += static_cast<uint8_t>(byte);
    with_sign += static_cast<int8_t>(byte);
  }
  const std::optional<uint64_t> stated = number_in(header.substr(kField, 8));
  return stated == plain || stated == with_sign;
}

// What the entries before a member say of it.
struct Overrides {
  std::optional<std::string> name;
  std::optional<std::string> link;
  std::optional<uint64_t> size;

  // Each record is "length key=value\n". Returns false for one that is not, or for a sparse file.
  bool take_pax(std::string_view text) {
    while (!up_to_null(text).empty()) {
      const size_t space = text.find(' ');
      const std::optional<uint64_t> length = integer_in(text.substr(0, space));
      if (!length || space == std::string_view::npos || *length < space + 2 ||
          *length > text.size()) {
        return false;
      }
      const std::string_view record = text.substr(space + 1, *length - space - 2);
      const std::string_view value = record.substr(record.find('=') + 1);
      if (record.starts_with("path=")) name = value;
      if (record.starts_with("linkpath=")) link = value;
      if (record.starts_with("size=")) size = integer_in<int64_t>(value).value_or(-1);
      if (record.starts_with("GNU.sparse.")) return false;
      text.remove_prefix(*length);
    }
    return !size || *size < uint64_t{1} << 62;
  }
};

}  // namespace

// Archives may be joined end to end, so the zeros that end one do not end the walk.
bool TarReader::pass_padding() {
  for (bool ended = false;; ended = true) {
    const ByteView ahead = scanner_.peek(kTarBlock);
    const ByteView block = ahead.first(std::min<size_t>(ahead.size(), kTarBlock));
    if (std::ranges::any_of(block, [](uint8_t byte) { return byte != 0; })) return true;
    if (block.size() < kTarBlock && !ended) {
      scanner_.fail_at(scanner_.offset(), "it is cut off, since the archive has no end marker");
    }
    if (block.size() < kTarBlock) return false;
    scanner_.skip(kTarBlock);
  }
}

std::string TarReader::take_text(uint64_t size, uint64_t header_offset) {
  if (size > uint64_t{1} << 20) scanner_.fail_at(header_offset, "an extended header is over 1 MiB");
  return std::string(text_of(scanner_.take(round_up(size, kTarBlock)).first(size)));
}

std::optional<TarReader::Member> TarReader::next() {
  for (Overrides given;;) {
    scanner_.skip(round_up(std::exchange(unread_, 0), kTarBlock));
    if (!pass_padding()) return std::nullopt;
    const uint64_t offset = scanner_.offset();
    const std::string_view header = text_of(scanner_.take(kTarBlock));
    const std::optional<uint64_t> size = number_in(header.substr(124, 12));
    if (!size || !has_its_checksum(header))
      scanner_.fail_at(offset, "there is no sound tar header");
    const char type = header[156];
    if (type == 'S') scanner_.fail_at(offset, "sparse members are not supported");
    if (type == 'x' || type == 'X') {
      if (!given.take_pax(take_text(*size, offset))) {
        scanner_.fail_at(offset, "a PAX header is malformed, or is that of a sparse member");
      }
    } else if (type == 'L' || type == 'K') {
      (type == 'L' ? given.name : given.link) = up_to_null(take_text(*size, offset));
    } else {
      Member member{std::string(up_to_null(header.substr(0, 100))), {}, given.size.value_or(*size)};
      const std::string_view prefix = up_to_null(header.substr(345, 155));
      if (header[262] == '\0' && !prefix.empty())
        member.name = fmt::format("{}/{}", prefix, member.name);
      if (given.name) member.name = *given.name;
      if (type == '1')
        member.link = given.link.value_or(std::string(up_to_null(header.substr(157, 100))));
      if (type >= '1' && type <= '6') member.size = 0;
      unread_ = member.size;
      member.symbolic = type == '2';
      if (type == '\0' || type == '7' || (type >= '0' && type <= '2')) return member;
      given = {};
    }
  }
}

}  // namespace headrace
