#pragma once

#include <cstdint>
#include <functional>

namespace gesso::platform {

using Work = std::function<void()>;

// Runs the work once on each thread of a pool, and rethrows what any of them threw.
using Workers = void (*)(const Work& work);

// From now on, work that this thread spreads goes to the pool. New threads would fight a pool that spins,
// and would inherit this thread's one CPU if it is pinned.
void lend_workers(Workers workers);

// Runs `work` on the lent pool, or else on `threads` threads, this one included, and waits for them all.
void spread(int32_t threads, const Work& work);

}  // namespace gesso::platform
