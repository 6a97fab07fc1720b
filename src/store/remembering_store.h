#pragma once

#include <map>
#include <mutex>
#include <variant>

#include "headrace/error.h"
#include "headrace/store.h"

namespace headrace {

// For finding data, which asks much twice, and can ask ahead. It repeats what a store has said of a
// path, and its refusals too. It cannot be written.
class RememberingStore final : public Store {
 public:
  explicit RememberingStore(std::shared_ptr<const Store> store) : store_(std::move(store)) {}

  // From now on it learns nothing, and forgets each answer that it repeats.
  void wind_down();

  [[nodiscard]] bool remote() const override { return store_->remote(); }
  ByteView read(const Extent& extent, Scratch<uint8_t>& out) const override {
    return store_->read(extent, out);
  }
  [[nodiscard]] EntryKind kind_of(const std::string& path) const override;
  [[nodiscard]] Listing list(const std::string& folder) const override;
  [[nodiscard]] Status status(const std::string& path) const override;

 private:
  // By path; that of a listing has no final slash.
  template <class T>
  using Answers = std::map<std::string, std::variant<T, StoreError>, std::less<>>;

  template <class T, class Ask>
  T recall(Answers<T>& answers, std::string_view path, const Ask& ask) const;

  std::shared_ptr<const Store> store_;
  mutable std::mutex mutex_;
  bool learning_ = true;
  mutable Answers<Listing> listings_;
  mutable Answers<Status> statuses_;
};

}  // namespace headrace
