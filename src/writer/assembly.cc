#include <algorithm>

#include "base/tasks.h"
#include "writer/transaction.h"

namespace headrace {

using namespace native;

struct Assembly::State {
  std::shared_ptr<const Catalog> catalog;
  std::unique_ptr<Transaction> transaction;
  Commit base;  // Empty for the first version.
  Ticket ticket;
};

Assembly::Assembly(std::unique_ptr<State> state) : state_(std::move(state)) {}
Assembly::Assembly(Assembly&&) noexcept = default;
Assembly::~Assembly() = default;

Assembly Assembly::create(const Location& location, Schema schema, const std::string& name) {
  check_storable(schema);
  if (!std::ranges::all_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; }))
    fail_argument("the name of an assembly has only the letters a to z");
  const auto catalog = std::make_shared<const Catalog>(location);
  std::unique_ptr<Transaction> transaction = Transaction::create(catalog, name);
  Ticket ticket{location, std::move(schema), transaction->name()};
  return Assembly(
      std::make_unique<State>(State{catalog, std::move(transaction), {}, std::move(ticket)}));
}

Assembly Assembly::append(const Location& location) {
  const auto catalog = std::make_shared<const Catalog>(location);
  Manifest newest = catalog->open();
  auto transaction = std::make_unique<Transaction>(catalog);
  Ticket ticket{location, std::move(newest.schema), transaction->name()};
  return Assembly(std::make_unique<State>(
      State{catalog, std::move(transaction), std::move(newest.commit), std::move(ticket)}));
}

const Assembly::Ticket& Assembly::ticket() const { return state_->ticket; }

void Assembly::abort() { state_->transaction.reset(); }

int64_t Assembly::commit(const Part& shards) {
  State& state = *state_;
  if (!state.transaction) fail_argument("the assembly has ended");
  std::unique_ptr<Transaction> transaction = std::move(state.transaction);
  const Catalog& catalog = *state.catalog;
  std::vector<ShardEntry> entries;
  entries.reserve(shards.size());
  for (const auto& [name, rows, offset, size, checksum] : shards) {
    entries.push_back({name,
                       0,
                       rows,
                       0,
                       static_cast<uint32_t>(state.ticket.schema.size()),
                       {offset, size, size, checksum}});
  }
  // A writer on another machine may have had a folder of its own at this path.
  run_tasks(std::ssize(entries), kWaitingThreads, 0, {}, [&](int64_t i, TaskState& /*state*/) {
    const std::string path = catalog.shard_path(entries[i].name);
    const std::optional<Piece> footer = read_trailer(catalog.store(), path);
    if (!footer || footer->checksum != entries[i].footer.checksum)
      fail_damaged(path, "it is not the shard that was written");
  });
  const bool first = state.base.version == 0;
  const Commit commit = transaction->commit_rows(state.base, state.ticket.schema, entries);
  transaction.reset();
  if (first) remove_leftovers(state.ticket.location);
  return commit.version;
}

}  // namespace headrace
