#include "store/remembering_store.h"

#include "base/forking.h"

namespace headrace {
namespace {

std::string_view without_slash(std::string_view path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

}  // namespace

void RememberingStore::wind_down() {
  const ForkSafeLock lock(mutex_);
  learning_ = false;
}

template <class T, class Ask>
T RememberingStore::recall(Answers<T>& answers, std::string_view path, const Ask& ask) const {
  std::optional<std::variant<T, StoreError>> answer;
  {
    const ForkSafeLock lock(mutex_);
    if (const auto known = answers.find(path); known != answers.end())
      answer = learning_ ? known->second : std::move(answers.extract(known).mapped());
  }
  if (!answer) {
    try {
      answer = ask();
    } catch (const StoreError& error) {
      answer = error;
    }
    const ForkSafeLock lock(mutex_);
    if (learning_) answers.emplace(path, *answer);
  }
  if (const auto* error = std::get_if<StoreError>(&*answer)) throw *error;
  return std::get<T>(*std::move(answer));
}

Store::EntryKind RememberingStore::kind_of(const std::string& path) const {
  {
    const ForkSafeLock lock(mutex_);
    const auto status = statuses_.find(path);
    const auto listing = listings_.find(without_slash(path));
    const bool no_file =
        path.ends_with('/') ||
        (status != statuses_.end() && std::holds_alternative<StoreError>(status->second));
    if (learning_ && no_file && listing != listings_.end()) {
      const auto* error = std::get_if<StoreError>(&listing->second);
      if (error == nullptr) return EntryKind::kFolder;
      // Of any other path, the store may have more to say, as that there is no such bucket.
      if (error->kind() == ErrorKind::kNotFound && path.ends_with('/')) return EntryKind::kNone;
    }
  }
  return store_->kind_of(path);
}

Store::Listing RememberingStore::list(const std::string& folder) const {
  return recall(listings_, without_slash(folder), [&] { return store_->list(folder); });
}

Store::Status RememberingStore::status(const std::string& path) const {
  return recall(statuses_, path, [&] { return store_->status(path); });
}

}  // namespace headrace
