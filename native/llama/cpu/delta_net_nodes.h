#pragma once

#include <ggml.h>

#include <optional>
#include <vector>

#include "kernels/delta_net/kernels.h"
#include "llama/cpu/nodes.h"

namespace gesso::llama::cpu {

// The three nodes of a layer's delta net: a GET_ROWS that gathers states from a cache, the GATED_DELTA_NET,
// and a CPY that stores its snapshots in that cache. Our kernel reads and writes the cache itself.
class DeltaNetNodes {
 public:
  // Those that our kernel can compute, in order. Each ends before the next begins.
  static std::vector<DeltaNetNodes> find_in(const ggml_cgraph& graph);

  [[nodiscard]] bool includes(const ggml_tensor& node) const;

  // One thread's share of the GET_ROWS, which leaves a state in the cache if it is safe there. It must run in
  // that node's turn, since only then do the row numbers exist: ggml may reuse their memory afterwards.
  void gather(int32_t thread, int32_t threads);

  // They hold in the turn of the GATED_DELTA_NET.
  [[nodiscard]] kernels::DeltaNet operands() const;

 private:
  static std::optional<DeltaNetNodes> around(const ggml_cgraph& graph, int32_t index);

  [[nodiscard]] bool survives(Bytes state, int64_t sequence) const;

  const ggml_tensor* gather_ = nullptr;
  const ggml_tensor* net_ = nullptr;
  const ggml_tensor* store_ = nullptr;
  // What other nodes write to the cache before the kernel runs: the states of sequences that are moved aside.
  std::vector<Bytes> overwritten_;
  std::vector<const float*> states_;
};

}  // namespace gesso::llama::cpu
