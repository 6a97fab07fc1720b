#include "formats/native/manifest.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/hash.h"
#include "headrace/image.h"

namespace headrace::native {
namespace {

constexpr std::string_view kMagic = "HEADRACE";
constexpr uint32_t kFormatVersion = 1;

// Enumerations are stored by name. These are in the order of their values.
constexpr std::array<std::string_view, 4> kOperations = {"create", "append", "delete_rows",
                                                         "add_column"};
constexpr std::array<std::string_view, 3> kCompressions = {"raw", "lz4", "zstd"};
constexpr std::array<std::string_view, 10> kKinds = {"image",     "class_label", "tensor", "text",
                                                     "bytes",     "json",        "boxes",  "mask",
                                                     "keypoints", "object"};

template <class Enum, class Names>
void put_name(Bytes& out, const Names& names, Enum value) {
  put_text(out, names.at(static_cast<size_t>(value)));
}

template <class Enum, class Names>
Enum get_name(WireReader& in, const Names& names) {
  const auto* found = std::ranges::find(names, in.text());
  in.require(found != names.end(), "it has an unknown name");
  return static_cast<Enum>(found - names.begin());
}

void put_column(Bytes& out, const ColumnSpec& column) {
  const Field& field = column.field;
  put_text(out, column.name);
  put_name(out, kKinds, field.kind);
  put_text(out, name_of(field.dtype));
  put_list(out, field.shape, put<int64_t, int64_t>);
  put<uint8_t>(out, field.channels);
  put<uint8_t>(out, field.orient);
  put_list(out, field.names, put_text);
  put_text(out, field.format);
  put_name(out, kCompressions, column.compression);
}

ColumnSpec get_column(WireReader& in) {
  ColumnSpec column;
  Field& field = column.field;
  column.name = in.text();
  field.kind = get_name<Field::Kind>(in, kKinds);
  field.dtype = dtype_named(in.text());
  field.shape = Shape(in.list([&] { return in.get<int64_t>(); }));
  field.channels = in.get<uint8_t>();
  field.orient = in.get<uint8_t>() != 0;
  field.names = in.list([&] { return in.text(); });
  field.format = in.text();
  column.compression = get_name<Compression>(in, kCompressions);
  return column;
}

void put_shard(Bytes& out, const ShardEntry& shard) {
  put_text(out, shard.name);
  put<uint64_t>(out, shard.first_slot);
  put<uint64_t>(out, shard.rows);
  put<uint32_t>(out, shard.first_column);
  put<uint32_t>(out, shard.columns);
  put<Piece>(out, shard.footer);
}

ShardEntry get_shard(WireReader& in) {
  ShardEntry shard{in.text(),          in.count(),         in.count(),
                   in.get<uint32_t>(), in.get<uint32_t>(), in.get<Piece>()};
  in.require(
      shard.name.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz-") == std::string::npos,
      "a shard has an impossible name");
  return shard;
}

void check_shards(const Manifest& manifest, const WireReader& in) {
  std::vector<int64_t> ends(manifest.schema.size());
  for (const ShardEntry& shard : manifest.shards) {
    in.require(shard.rows > 0 && shard.end_slot() <= manifest.slots &&
                   uint64_t{shard.first_column} + shard.columns <= ends.size(),
               "a shard lies outside the table");
    for (int64_t& end : std::span(ends).subspan(shard.first_column, shard.columns)) {
      in.require(shard.first_slot >= end, "two shards overlap");
      end = shard.end_slot();
    }
  }
  for (const ShardEntry& shard : manifest.deletions) {
    in.require(shard.first_column == 0 && shard.columns == 1, "a deletion has other columns");
  }
}

// What the field would be if it had been made by the function of its kind.
Field as_made(const Field& field) {
  switch (field.kind) {
    case Field::Kind::kImage:
      return Field::image(std::clamp(field.channels, 1, kMaxChannels), field.orient);
    case Field::Kind::kClassLabel:
      return Field::class_label(field.names);
    case Field::Kind::kTensor:
      return Field::tensor(field.dtype, field.shape);
    case Field::Kind::kBoxes:
      return Field::boxes(field.format);
    case Field::Kind::kMask:
      return Field::mask(field.dtype);
    case Field::Kind::kKeypoints:
      return Field::keypoints(field.names);
    default:
      return {.kind = field.kind};
  }
}

}  // namespace

void check_storable(const Schema& schema) {
  if (schema.empty()) fail_argument("a data set needs at least one column");
  std::set<std::string_view> names;
  for (const auto& [name, field, compression] : schema) {
    if (!names.insert(name).second) fail_argument("two columns are named '{}'", name);
    if (field.kind == Field::Kind::kObject) {
      fail_argument("column '{}' holds objects, which are never stored; make it JSON", name);
    }
    if (field != as_made(field)) fail_argument("column '{}' has an impossible field", name);
    if (std::set(field.names.begin(), field.names.end()).size() != field.names.size()) {
      fail_argument("column '{}' lists a class twice", name);
    }
    double bytes = static_cast<double>(size_of(field.dtype));
    for (const int64_t extent : field.shape) {
      if (extent < Shape::kRagged) fail_argument("column '{}' has a negative extent", name);
      bytes *= static_cast<double>(std::max<int64_t>(extent, 1));
    }
    if (bytes > kMaxReadSize || field.shape.size() == Shape::kMaxRank) {
      fail_argument("column '{}' is over the limit of {} bytes or {} axes a value", name,
                    kMaxReadSize, Shape::kMaxRank - 1);
    }
  }
}

Bytes encode(const Manifest& manifest) {
  const Commit& commit = manifest.commit;
  Bytes body;
  put<uint32_t>(body, kFormatVersion);
  put_list(body, std::vector<std::string>(), put_text);  // What a reader needs beyond that.
  put_list(body, manifest.writer_features, put_text);
  put<uint64_t>(body, commit.version);
  put_text(body, commit.id);
  put_name(body, kOperations, commit.operation);
  put<int64_t>(body, commit.time);
  put<uint64_t>(body, commit.rows);
  put<uint8_t>(body, commit.dropped);
  if (!commit.dropped) {
    put<uint64_t>(body, manifest.slots);
    put_list(body, manifest.schema, put_column);
    put_list(body, manifest.shards, put_shard);
    put_list(body, manifest.deletions, put_shard);
  }
  Bytes file(kMagic.begin(), kMagic.end());
  put<uint64_t>(file, hash64(body));
  put_bytes(file, body);
  return file;
}

Manifest decode_manifest(ByteView bytes, const std::string& path) {
  WireReader in(bytes, path);
  in.require(text_of(in.bytes(kMagic.size())) == kMagic, "it does not start as a manifest does");
  const auto checksum = in.get<uint64_t>();
  in.require(checksum == hash64(in.rest()), "it fails its checksum");
  if (const auto format = in.get<uint32_t>(); format != kFormatVersion) {
    fail_data("{} has format version {}, and this release reads {}; upgrade Headrace", path, format,
              kFormatVersion);
  }
  const auto get_text = [&] { return in.text(); };
  if (const auto features = in.list(get_text); !features.empty()) {
    fail_data("{} needs the features {}, which this release lacks; upgrade Headrace", path,
              fmt::join(features, ", "));
  }
  Manifest manifest;
  manifest.writer_features = in.list(get_text);
  manifest.commit = {in.count(),        in.text(),  get_name<Operation>(in, kOperations),
                     in.get<int64_t>(), in.count(), in.get<uint8_t>() != 0};
  if (manifest.commit.dropped) return manifest;
  manifest.slots = in.count();
  try {
    manifest.schema = in.list([&] { return get_column(in); });
    check_storable(manifest.schema);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kBadData) throw;
    fail_damaged(path, error.what());
  }
  manifest.shards = in.list([&] { return get_shard(in); });
  manifest.deletions = in.list([&] { return get_shard(in); });
  check_shards(manifest, in);
  return manifest;
}

}  // namespace headrace::native

namespace headrace {

std::string_view name_of(Operation operation) {
  return native::kOperations.at(static_cast<size_t>(operation));
}

}  // namespace headrace
