#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "kernels/attention/attention.h"
#include "kernels/products/activations.h"
#include "llama/api.h"
#include "llama/cpu/choice.h"
#include "llama/cpu/delta_net_nodes.h"

namespace gesso::llama::cpu {

// A copy of a graph in which the nodes that our kernels compute have given way to custom operations. ggml
// runs each of those on all its threads, and has them wait for each other before the next.
class KernelGraph {
 public:
  KernelGraph();
  KernelGraph(const KernelGraph&) = delete;
  KernelGraph& operator=(const KernelGraph&) = delete;
  ~KernelGraph();

  // Valid until the next call. Packed weights that ggml is to read are unpacked now.
  ggml_cgraph* from(const ggml_cgraph& graph, const KernelChoice& choice);

 private:
  // One custom operation: part of the work of `node`.
  struct Step {
    KernelGraph* graph;
    void (KernelGraph::*run)(Step& step, int32_t thread, int32_t threads);
    ggml_tensor* node;
    kernels::Attention* attention;
    DeltaNetNodes* delta_net;
    alignas(64) std::atomic<int64_t> progress = 0;
  };

  // A mask, as it will be arranged when the steps so far have run.
  struct Mask {
    const ggml_tensor* arranged_for = nullptr;
    kernels::Attention attention;
  };

  Step& add_step(decltype(Step::run) run, ggml_tensor* node);
  void add_product(ggml_tensor* node);
  void add_attention(ggml_tensor* node);

  void arrange(Step& step, int32_t thread, int32_t threads);
  void quantize(Step& step, int32_t thread, int32_t threads);
  void arrange_and_quantize(Step& step, int32_t thread, int32_t threads);
  void multiply(Step& step, int32_t thread, int32_t threads);
  void look_up(Step& step, int32_t thread, int32_t threads);
  void arrange_mask(Step& step, int32_t thread, int32_t threads);
  void attend(Step& step, int32_t thread, int32_t threads);
  void gather_states(Step& step, int32_t thread, int32_t threads);
  void advance_states(Step& step, int32_t thread, int32_t threads);
  void convolve(Step& step, int32_t thread, int32_t threads);
  void store_windows(Step& step, int32_t thread, int32_t threads);

  KernelChoice choice_;
  std::unique_ptr<ggml_cgraph> copy_;
  std::vector<ggml_tensor*> nodes_;
  std::deque<Step> steps_;
  // Holds the custom operations, and has room for `capacity_` of them.
  Owned<ggml_context> context_;
  size_t capacity_ = 0;

  // The product whose input `activations_` will hold when the steps so far have run.
  const ggml_tensor* quantized_for_ = nullptr;
  std::vector<kernels::Activations::Row> rows_;
  kernels::Activations activations_;

  // Most models have a mask for each kind of layer. Where each layer has its own, the oldest gives way.
  std::array<Mask, 4> masks_;
  size_t masks_arranged_ = 0;

  std::vector<DeltaNetNodes> delta_nets_;
};

}  // namespace gesso::llama::cpu
