#include "store/remote/sessions.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <vector>

#include "base/forking.h"
#include "base/waiting.h"

namespace headrace {
namespace {

struct SessionPool {
  SessionPool() {
    constexpr size_t kFilesEach = 8;  // Three or four, and as many again left for the program.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    left = std::clamp<size_t>(files.rlim_cur / kFilesEach, 8, 1024);
  }

  std::mutex mutex;
  std::condition_variable returned;
  std::vector<CURLM*> idle;
  size_t left;
};

// Never destroyed, since threads may outlive the statics. A child must neither use nor close its
// parent's connections.
SessionPool*& session_pool() {
  static SessionPool* pool = [] {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    pthread_atfork(nullptr, nullptr, [] { session_pool() = new SessionPool; });
    return new SessionPool;
  }();
  return pool;
}

}  // namespace

HttpSession::HttpSession() {
  SessionPool& pool = *session_pool();
  std::unique_lock lock(pool.mutex);
  wait_until(pool.returned, lock, [&] { return pool.left > 0; });
  if (pool.idle.empty()) {
    const ForkGuard guard;
    multi_ = curl_multi_init();
    if (multi_ == nullptr) throw std::bad_alloc();
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, 2L);
  } else {
    multi_ = pool.idle.back();
    pool.idle.pop_back();
  }
  --pool.left;
}

HttpSession::~HttpSession() {
  SessionPool& pool = *session_pool();
  const std::scoped_lock lock(pool.mutex);
  pool.idle.push_back(multi_);
  ++pool.left;
  pool.returned.notify_one();
}

}  // namespace headrace
