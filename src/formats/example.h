// The protocol buffers Example and SequenceExample. Malformed ones are thrown as Error.

#pragma once

#include <functional>
#include <string_view>

#include "headrace/schema.h"

namespace headrace {

struct Feature {
  std::string_view name;
  std::string_view message;  // A Feature, or a FeatureList.
  bool sequence = false;
};

// Returns false, having visited some or none, if the record is another message.
bool visit_features(std::string_view record, const std::function<void(const Feature&)>& visit);

// What the values of one feature have in common.
struct FeatureSummary {
  // A bit for each that has been seen.
  enum Seen : uint8_t { kBytes = 1, kFloats = 2, kIntegers = 4, kPlain = 8, kSequence = 16 };

  uint64_t seen = 0;
  int64_t fewest = INT64_MAX;  // Values in a feature, or in a step of a sequence.
  int64_t most = 0;

  void add(const Feature& feature);
  void add(const FeatureSummary& other);
  // Throws Error if the values are of several types.
  [[nodiscard]] Field field(std::string_view name) const;
};

// As `field`, which its summary gave. Bytes may point into the feature.
Value feature_value(const Feature& feature, const Field& field);

}  // namespace headrace
