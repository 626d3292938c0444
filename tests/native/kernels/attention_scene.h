#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/attention/attention.h"

namespace gesso::test {

enum class MaskKind {
  kNone,
  kCausal,
  kWindow,
  // Three sequences whose cells alternate after a shared prefix, and stale cells among them.
  kSequences,
  // Finite biases, holes, and tokens that see nothing.
  kRandom,
};

struct SceneOptions {
  kernels::AttentionShape shape;
  MaskKind mask = MaskKind::kCausal;
  kernels::CacheType key_type = kernels::CacheType::kF16;
  kernels::CacheType value_type = kernels::CacheType::kF16;
  // Whether the slices share one cache through lists of cells, and else whether they share one mask.
  bool lists_cells = false;
  bool shares_mask = false;
  bool values_view_keys = false;
  bool has_sinks = false;
  float soft_cap = 0;
};

// Options with odd sizes, which between them cover every feature.
SceneOptions random_options(uint32_t seed);

std::string describe(const SceneOptions& options);

// Random operands of attention. Every cell that no token sees holds NaN.
struct Scene {
  explicit Scene(const SceneOptions& options);

  // The scalar twin of the kernels, in doubles.
  [[nodiscard]] std::vector<float> expected() const;
  [[nodiscard]] std::vector<float> computed(const kernels::AttentionKernels& kernels, int32_t threads) const;

  // Where a slice's column is in the cache, or -1.
  [[nodiscard]] int64_t cell_of(int64_t slice, int64_t column) const;
  [[nodiscard]] float bias_of(int64_t slice, int64_t token, int64_t column) const;

  SceneOptions options;
  float scale;
  // By slice, token and head.
  std::vector<float> queries;
  // By cell and KV head. Each slice has `columns` cells.
  std::vector<std::byte> key_bytes;
  std::vector<std::byte> value_bytes;
  kernels::CacheView keys{};
  kernels::CacheView values{};
  std::vector<uint16_t> mask;
  std::vector<int32_t> cells;
  std::vector<float> sinks;
};

// NaN if either holds one.
float largest_difference(const std::vector<float>& first, const std::vector<float>& second);

}  // namespace gesso::test
