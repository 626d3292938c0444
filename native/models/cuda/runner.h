#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "models/cuda/plan.h"
#include "models/cuda/queue.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models::cuda {

// While it lives, it computes every graph that one back end is given, by taking the place of an entry in that
// back end's table of functions. It hands what is not a product of ours back to ggml.
//
// A graph runs launch by launch the first time, as ggml has pools to grow. If it comes again it is recorded.
class Runner {
 public:
  Runner(ggml_backend_t backend, Queue& queue, const Choice& choice);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // Takes the memory that this graph will need. Throws if there is too little.
  void reserve(const ggml_cgraph& graph);

 private:
  // What is known of the last graph at one address.
  struct Known {
    uint64_t uid = 0;
    std::function<void()> replay;
  };

  static ggml_status intercept(ggml_backend_t backend, ggml_cgraph* graph);
  void compute(ggml_cgraph& graph);
  Plan plan(const ggml_cgraph& graph);
  void run(const Plan& plan, const ggml_cgraph& graph);
  void hand_back(const Nodes& nodes, const ggml_cgraph& graph);
  void compute_by_ggml(ggml_cgraph& graph);

  ggml_backend_t backend_;
  Queue& queue_;
  Choice choice_;
  ggml_status (*ggml_compute_)(ggml_backend_t, ggml_cgraph*);

  std::optional<TensorGroup> scratch_memory_;
  ggml_tensor* scratch_ = nullptr;
  // A scheduler has one address for each of its splits, so this does not grow without bound.
  std::map<const ggml_cgraph*, Known> known_;
  ggml_tensor marker_{};
};

}  // namespace gesso::models::cuda
