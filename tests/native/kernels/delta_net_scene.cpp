#include "delta_net_scene.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "../sampler/harness.h"

namespace gesso::test {

DeltaNetShape random_delta_net_shape(uint32_t seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int32_t most) { return 1 + static_cast<int32_t>(random() % most); };
  const int32_t key_heads = up_to(3);
  return {.sequences = up_to(4),
          .tokens = up_to(7),
          .heads = key_heads * up_to(2),
          .key_heads = key_heads,
          .size = seed % 16 == 5 ? kernels::kLargestDeltaHead : kernels::kBandRows * up_to(5),
          .snapshots = up_to(5)};
}

std::string describe(const DeltaNetShape& shape) {
  return text(shape.sequences, " sequences of ", shape.tokens, " tokens, ", shape.heads, " heads of ",
              shape.size, " over ", shape.key_heads, ", ", shape.snapshots, " snapshots");
}

std::vector<float> random_floats(int64_t count, float low, float high, uint32_t seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(low, high);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return uniform(random); });
  return values;
}

DeltaNetScene::DeltaNetScene(const DeltaNetShape& shape, uint32_t seed)
    : shape(shape), token_size(int64_t{2 * shape.key_heads + shape.heads} * shape.size) {
  const int64_t tokens = int64_t{shape.sequences} * shape.tokens;
  // This gives a key a length of about 1.
  const float largest = std::sqrt(3.0F / static_cast<float>(shape.size));
  vectors = random_floats(tokens * token_size, -largest, largest, seed);
  gates = random_floats(tokens * shape.heads, -1, 0, seed + 1);
  betas = random_floats(tokens * shape.heads, 0, 1, seed + 2);
}

kernels::DeltaNet DeltaNetScene::net() const {
  const auto from_head = [&](int64_t head) {
    return kernels::HeadVectors{&vectors[head * shape.size], shape.size, token_size,
                                token_size * shape.tokens};
  };
  return {.sequences = shape.sequences,
          .tokens = shape.tokens,
          .heads = shape.heads,
          .key_heads = shape.key_heads,
          .size = shape.size,
          .queries = from_head(0),
          .keys = from_head(shape.key_heads),
          .values = from_head(2 * shape.key_heads),
          .gates = gates.data(),
          .betas = betas.data(),
          .states = nullptr,
          .snapshots = {},
          .output = nullptr};
}

}  // namespace gesso::test
