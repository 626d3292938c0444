#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/delta_net/kernels.h"

namespace gesso::test {

struct DeltaNetShape {
  int32_t sequences;
  int32_t tokens;
  int32_t heads;
  int32_t key_heads;
  int32_t size;
  // How many the cache has room for.
  int32_t snapshots;

  [[nodiscard]] int64_t state_size() const { return int64_t{heads} * size * size; }
};

DeltaNetShape random_delta_net_shape(uint32_t seed);
std::string describe(const DeltaNetShape& shape);

std::vector<float> random_floats(int64_t count, float low, float high, uint32_t seed);

// Random inputs of about the sizes that a model has.
struct DeltaNetScene {
  DeltaNetScene(const DeltaNetShape& shape, uint32_t seed);

  // It lacks its states, its snapshots and its output.
  [[nodiscard]] kernels::DeltaNet net() const;

  DeltaNetShape shape;
  // Each token's queries, keys and values lie side by side, as a convolution leaves them.
  int64_t token_size;
  std::vector<float> vectors;
  std::vector<float> gates;
  std::vector<float> betas;
};

}  // namespace gesso::test
