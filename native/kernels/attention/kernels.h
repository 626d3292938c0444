#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// Attention over a KV cache, with all arithmetic in F32.
//
// A query is one head of one token. The kernels take a list of cells and the queries that share them, and
// leave a partial result for each query. Partial results over different cells are then merged.
namespace gesso::kernels {

enum class CacheType : uint8_t { kF16, kQ8_0 };

// The keys or the values of a cache. Strides are in bytes.
struct CacheView {
  const std::byte* data;
  CacheType type;
  int64_t cell_stride;
  int64_t head_stride;
};

// Head sizes are multiples of this, and rows of scratch memory and of biases are padded to it.
constexpr int32_t kWidestVector = 16;
// The most cells whose scores are held at once.
constexpr int32_t kBlockCells = 64;

// A partial result is the weighted sum of the values, then the largest score, then the sum of the weights.
constexpr int32_t kPartialExtra = kWidestVector;
// The most partial results of one query.
constexpr int32_t kMostSplits = 32;

// One call of a kernel: some KV heads, the queries of each, and the cells that those see.
struct AttentionPass {
  // Both begin at the first of the heads.
  CacheView keys;
  CacheView values;
  int32_t key_size;
  int32_t value_size;
  int32_t heads;

  // `query_count` for each head in turn.
  const float* const* queries;
  int32_t query_count;
  // `query_count`, rounded up to the widest vector.
  int32_t lanes;
  float scale;
  // With 0, scores are not capped.
  float soft_cap;

  const int32_t* cells;
  int32_t cell_count;
  // How many of `cells` this thread will read, in this pass and those that follow it. They are prefetched.
  int32_t reach;
  // Each cell from this one on has `lanes` biases, which are added to its scores.
  int32_t first_biased;
  const float* biases;

  // One for each of `queries`.
  float* partials;
  // Room for (key_size + value_size + 2 * kBlockCells) * (heads * query_count + 2 * kBlockCells) floats.
  float* scratch;
};

// The kernels of one instruction set.
struct AttentionKernels {
  const char* name;
  // From this many queries of a KV head on, `attend_many` is the faster.
  int32_t many_queries;
  // Bound by memory: it reads all its heads of a cell together.
  void (*attend_few)(const AttentionPass& pass);
  // Bound by arithmetic. It takes one head.
  void (*attend_many)(const AttentionPass& pass);
  // Merges one query's partial results in order. `sink` is a score without a value, or minus infinity.
  void (*merge)(const float* partials, int32_t count, int64_t stride, int32_t value_size, float sink,
                float* output);
};

extern const AttentionKernels kAvx2Attention;
extern const AttentionKernels kAvx512Attention;
extern const AttentionKernels kNeonAttention;

// Those that this CPU can run, fastest first.
std::vector<const AttentionKernels*> supported_attention_kernels();

}  // namespace gesso::kernels
