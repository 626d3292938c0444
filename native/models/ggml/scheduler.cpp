#include "models/ggml/scheduler.h"

#include <string>

#include "llama/errors.h"
#include "llama/thread_pool.h"

namespace gesso::models {
namespace {

Owned<ggml_backend> start(Device device, int32_t threads) {
  llama::forget_llama_errors();
  Owned<ggml_backend> backend(api().ggml_backend_dev_init(device, nullptr), api().ggml_backend_free);
  if (!backend)
    llama::throw_llama_error(std::string(api().ggml_backend_dev_name(device)) + " could not be started");
  void* set_threads = api().ggml_backend_reg_get_proc_address(api().ggml_backend_dev_backend_reg(device),
                                                              "ggml_backend_set_n_threads");
  if (set_threads != nullptr)
    reinterpret_cast<ggml_backend_set_n_threads_t>(set_threads)(backend.get(), threads);
  if (is_cpu(device)) llama::use_thread_pool(backend.get());
  return backend;
}

}  // namespace

Scheduler::Scheduler(Device gpu, int32_t threads, size_t graph_size)
    : scheduler_(nullptr, api().ggml_backend_sched_free) {
  if (gpu != nullptr) devices_.push_back(gpu);
  devices_.push_back(cpu_device());
  std::vector<ggml_backend_t> backends;
  backends.reserve(devices_.size());
  for (Device device : devices_) backends.push_back(backends_.emplace_back(start(device, threads)).get());
  // For a batch as large as a canvas it pays to send the weights of a CPU layer to the GPU as they are
  // needed.
  scheduler_.reset(api().ggml_backend_sched_new(backends.data(), nullptr, static_cast<int>(backends.size()),
                                                graph_size,
                                                /*parallel=*/false, /*op_offload=*/true));
}

Memory Scheduler::measure(ggml_cgraph* graph) {
  std::vector<size_t> sizes(devices_.size());
  api().ggml_backend_sched_reserve_size(scheduler_.get(), graph, sizes.data());
  Memory memory;
  for (size_t index = 0; index < sizes.size(); ++index) memory.add(devices_[index], sizes[index]);
  return memory;
}

void Scheduler::reserve(ggml_cgraph* graph) {
  llama::forget_llama_errors();
  api().ggml_backend_sched_reset(scheduler_.get());
  if (!api().ggml_backend_sched_reserve(scheduler_.get(), graph))
    llama::throw_llama_error("there is no room to work in");
}

void Scheduler::prepare(ggml_cgraph* graph) {
  llama::forget_llama_errors();
  api().ggml_backend_sched_reset(scheduler_.get());
  if (!api().ggml_backend_sched_alloc_graph(scheduler_.get(), graph))
    llama::throw_llama_error("The model ran out of memory");
}

void Scheduler::compute(ggml_cgraph* graph) {
  llama::forget_llama_errors();
  if (api().ggml_backend_sched_graph_compute(scheduler_.get(), graph) != GGML_STATUS_SUCCESS) {
    llama::throw_llama_error("The forward pass failed");
  }
}

}  // namespace gesso::models
