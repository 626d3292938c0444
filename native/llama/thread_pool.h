#pragma once

#include <cstdint>
#include <vector>

#include "llama/api.h"

// One pool of ggml's threads does all the CPU work of the thread that opened it: forward passes of any
// context, our own graphs, and reductions. A second set of threads would fight this one, which spins.
namespace gesso::llama {

struct PoolOptions {
  // The calling thread is one of them.
  int32_t threads;
  // Each thread is pinned to one of these, going round again if they are too few. Empty pins none.
  std::vector<int32_t> cpus;
  // Whether the threads spin for a moment between passes, and do not sleep at once.
  bool spin;
};

// Throws if this thread has a pool already. The pool lasts as long as the thread.
void open_thread_pool(const PoolOptions& options);

// Without a pool these do nothing, and ggml starts and joins its threads in every pass.
void use_thread_pool(llama_context* context);
void use_thread_pool(ggml_backend_t backend);

}  // namespace gesso::llama
