#include "platform/workers.h"

#include <future>
#include <vector>

namespace gesso::platform {
namespace {

thread_local Workers lent = nullptr;

}  // namespace

void lend_workers(Workers workers) { lent = workers; }

void spread(int32_t threads, const Work& work) {
  if (lent != nullptr && threads > 1) {
    lent(work);
    return;
  }
  // A future waits for its thread when destroyed, so an exception leaves none running.
  std::vector<std::future<void>> others;
  for (int32_t thread = 1; thread < threads; ++thread) others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace gesso::platform
