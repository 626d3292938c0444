#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <vector>

#include "kernels/attention/visibility.h"

namespace gesso::kernels {

// What one layer attends with. Strides are in bytes.
struct AttentionOperands {
  const std::byte* queries;
  int64_t query_token_stride;
  int64_t query_head_stride;
  int64_t query_slice_stride;
  CacheView keys;
  CacheView values;
  // 0 where the slices share one cache.
  int64_t key_slice_stride;
  int64_t value_slice_stride;
  float scale;
  // With 0, scores are not capped.
  float soft_cap;
  // A score for each query head that takes its share of the weight and adds nothing, or null.
  const float* sinks;
  // By slice, token and query head.
  float* output;
};

// Attention under one mask, planned once for any number of layers. A long list of cells is cut into splits,
// whose partial results are merged in order. The thread count decides only who computes which, so it never
// changes a result.
class Attention {
 public:
  // First, on one thread. The mask is not read again.
  void arrange(const AttentionKernels& kernels, const AttentionShape& shape, const AttentionMask& mask,
               int32_t threads);

  // Then on each thread, for one layer at a time. The threads share the work out through `progress`, which
  // starts at 0.
  void attend(const AttentionOperands& operands, std::atomic<int64_t>& progress, int32_t thread);

 private:
  using Tile = Visibility::Tile;

  // The queries of some KV heads in one tile.
  struct Task {
    const Tile* tile;
    int32_t first_head;
    int32_t heads;
    int32_t splits;
    // Where its partial results start in `partials_`, if it has several splits.
    int64_t partials_at;
    // The thread that finishes the last split merges them all.
    std::atomic<int32_t> finished_splits;
  };

  // What a thread takes at once.
  struct Unit {
    Task* task;
    int32_t first_split;
    int32_t end_split;
  };

  struct alignas(64) Line {
    float floats[kWidestVector];
  };

  struct Workspace {
    std::vector<const float*> queries;
    std::vector<Line> partials;
    std::vector<Line> scratch;
  };

  [[nodiscard]] bool has_many_queries(const Tile& tile) const;
  [[nodiscard]] int32_t count_splits(const Tile& tile) const;
  [[nodiscard]] int64_t split_floats(const Task& task) const;
  void add_tasks(const Tile& tile, int32_t pieces, int64_t& partial_floats);
  AttentionPass prepare(const Task& task, const AttentionOperands& operands, Workspace& workspace) const;
  void merge(const Task& task, const AttentionOperands& operands, const float* partials) const;

  const AttentionKernels* kernels_ = nullptr;
  AttentionShape shape_{};
  Visibility visibility_;
  std::deque<Task> tasks_;
  std::vector<Unit> units_;
  std::vector<Line> partials_;
  std::vector<Workspace> workspaces_;
};

}  // namespace gesso::kernels
