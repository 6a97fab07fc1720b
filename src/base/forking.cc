#include "base/forking.h"

#include <pthread.h>

namespace headrace {
namespace {

// It prefers readers, so guards may nest.
pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;

}  // namespace

ForkGuard::ForkGuard() {
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { pthread_rwlock_wrlock(&fork_lock); }, [] { pthread_rwlock_unlock(&fork_lock); },
      [] { pthread_rwlock_init(&fork_lock, nullptr); });
  pthread_rwlock_rdlock(&fork_lock);
}

ForkGuard::~ForkGuard() { pthread_rwlock_unlock(&fork_lock); }

}  // namespace headrace
