#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace headrace {

enum class ErrorKind : uint8_t {
  kInvalidArgument,  // The caller asked for something that cannot work.
  kOutOfRange,       // No such row.
  kNoSuchColumn,
  kNotFound,    // No such file or folder.
  kPermission,  // A file may not be read.
  kIo,          // The system failed; the data may be fine.
  kBadData,     // Bytes are not what their format demands.
  kExists,      // Something is already where a data set was to be made.
  kConflict,    // Another writer's commit has changed what this one would mean.
};

// Every failure that the library reports, apart from std::bad_alloc.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// A remote store has failed or refused, or a file has been replaced. Unlike a missing file, this
// never blames a sample.
class StoreError : public Error {
 public:
  using Error::Error;
};

// One sample cannot be read, decoded or transformed. Other samples may be fine.
class SampleError : public Error {
 public:
  SampleError(int64_t index, std::string location, std::string reason,
              std::string_view advice = {});

  // The sample's row in the data set that was asked for it.
  [[nodiscard]] int64_t index() const { return index_; }
  // Where the sample is stored, such as the path of its file.
  [[nodiscard]] const std::string& location() const { return location_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  int64_t index_;
  std::string location_;
  std::string reason_;
};

}  // namespace headrace
