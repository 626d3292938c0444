#include "llama/thread_pool.h"

#include <exception>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "platform/workers.h"

namespace gesso::llama {
namespace {

// In units of 131,072 pauses, a few milliseconds: long enough to span the sampling between two steps.
constexpr uint32_t kSpin = 2;

Owned<ggml_threadpool> start_threads(const PoolOptions& options) {
  if (options.threads < 1 || options.threads > GGML_MAX_N_THREADS) {
    throw std::invalid_argument("A pool has from 1 to 512 threads.");
  }
  if (!api().ggml_threadpool_new || !api().ggml_threadpool_free || !api().ggml_backend_cpu_set_threadpool ||
      !api().ggml_backend_set_n_threads) {
    throw std::runtime_error("llama.cpp has loaded no CPU back end with a pool of threads");
  }
  ggml_threadpool_params params{};
  params.n_threads = options.threads;
  params.poll = options.spin ? kSpin : 0;
  params.strict_cpu = !options.cpus.empty();
  for (const int32_t cpu : options.cpus) {
    if (cpu < 0 || cpu >= GGML_MAX_N_THREADS) throw std::invalid_argument("A CPU's id is from 0 to 511.");
    params.cpumask[cpu] = true;
  }
  return {api().ggml_threadpool_new(&params), api().ggml_threadpool_free};
}

// ggml's threads run nothing but graphs, so other work is given to them as a graph of one custom operation.
class Pool {
 public:
  explicit Pool(const PoolOptions& options)
      : threads_(start_threads(options)),
        backend_(api().ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr),
                 api().ggml_backend_free),
        memory_(api().ggml_init({.mem_size = kMemory, .mem_buffer = nullptr, .no_alloc = false}),
                api().ggml_free),
        graph_(api().ggml_new_graph_custom(memory_.get(), kGraphSize, /*grads=*/false)) {
    api().ggml_backend_set_n_threads(backend_.get(), options.threads);
    api().ggml_backend_cpu_set_threadpool(backend_.get(), threads_.get());
    api().ggml_build_forward_expand(
        graph_, api().ggml_custom_4d(memory_.get(), GGML_TYPE_F32, 1, 1, 1, 1, nullptr, 0, perform,
                                     GGML_N_TASKS_MAX, this));
  }

  [[nodiscard]] ggml_threadpool* threads() const { return threads_.get(); }

  void run(const platform::Work& work) {
    work_ = &work;
    failure_ = nullptr;
    if (api().ggml_backend_graph_compute(backend_.get(), graph_) != GGML_STATUS_SUCCESS) {
      throw std::runtime_error("The pool of threads failed.");
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr size_t kMemory = 8192;
  static constexpr size_t kGraphSize = 4;

  static void perform(ggml_tensor* /*result*/, int /*index*/, int /*count*/, void* self) {
    auto& pool = *static_cast<Pool*>(self);
    try {
      (*pool.work_)();
    } catch (...) {
      const std::scoped_lock lock(pool.failure_mutex_);
      pool.failure_ = std::current_exception();
    }
  }

  Owned<ggml_threadpool> threads_;
  Owned<ggml_backend> backend_;
  Owned<ggml_context> memory_;
  ggml_cgraph* graph_;
  const platform::Work* work_ = nullptr;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

// Node frees a thread's contexts before the thread ends, so the pool outlives them.
thread_local std::unique_ptr<Pool> pool;

}  // namespace

void open_thread_pool(const PoolOptions& options) {
  if (pool) throw std::logic_error("This thread has a pool already.");
  pool = std::make_unique<Pool>(options);
  platform::lend_workers([](const platform::Work& work) { pool->run(work); });
}

void use_thread_pool(llama_context* context) {
  if (pool) api().llama_attach_threadpool(context, pool->threads(), pool->threads());
}

void use_thread_pool(ggml_backend_t backend) {
  if (pool) api().ggml_backend_cpu_set_threadpool(backend, pool->threads());
}

}  // namespace gesso::llama
