#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/loader.h"

namespace headrace {

// The columns that change when their image moves.
class Targets {
 public:
  struct Member : TargetColumn {
    std::vector<size_t> partners = {};  // Of each keypoint: the one on the other side.
  };

  // `per_object` is as in LoaderOptions.
  Targets(const Dataset& dataset, const std::optional<std::vector<std::string>>& per_object);

  // As `targets_of` lists them.
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] bool has_boxes() const { return !per_object_.empty(); }
  // The boxes, and then the columns that may have a value for each.
  [[nodiscard]] const std::vector<std::string>& per_object() const { return per_object_; }
  // Takes the name of a view too.
  [[nodiscard]] const Member* find(std::string_view name) const;

 private:
  std::vector<Member> members_;
  std::vector<std::string> per_object_;
};

// Throws Error if a column looks like boxes, but does not say in which format.
void check_boxes_are_declared(const Dataset& dataset);

}  // namespace headrace
