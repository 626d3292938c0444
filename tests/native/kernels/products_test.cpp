#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "../sampler/harness.h"
#include "kernels/products/matrix.h"
#include "product_scene.h"

namespace gesso::test {
namespace {

using kernels::ProductKernels;
using kernels::WeightType;

constexpr double kMargin = 5e-6;

// Calls `body` with each weight type and each set of kernels.
template <typename Body>
void for_each_kernel(Body body) {
  const auto supported = kernels::supported_product_kernels();
  EXPECT(!supported.empty());
  for (size_t type = 0; type < kernels::kWeightTypes; ++type) {
    for (const ProductKernels* kernels : supported) {
      set_context(text(kernels->name, ", type ", type));
      body(static_cast<WeightType>(type), *kernels);
    }
  }
}

TEST(products_match_their_scalar_twin) {
  for_each_kernel([](WeightType type, const ProductKernels& kernels) {
    std::mt19937 random(static_cast<uint32_t>(type));
    const auto up_to = [&](uint32_t most) { return static_cast<int32_t>(1 + random() % most); };
    for (int32_t seed = 0; seed < by_effort(9, 36, 600); ++seed) {
      const int32_t tokens = seed % 9 == 8 ? 60 + up_to(90) : 1 + seed % 13;
      const ProductScene scene({type, up_to(5), up_to(70), tokens, seed % 4 == 3 ? 3 : 1}, seed);
      set_context(text(kernels.name, ", type ", static_cast<int>(type), ", seed ", seed));
      EXPECT_NEAR(scene.error_of(scene.computed(kernels, 1)), 0, kMargin);
    }
  });
}

TEST(the_largest_codes_do_not_overflow_a_product) {
  for_each_kernel([](WeightType type, const ProductKernels& kernels) {
    for (const int32_t fill : {0x00, 0x77, 0x7f, 0x80, 0xff}) {
      for (const int32_t tokens : {1, 9}) {
        for (const float activation : {1.0F, -1.0F}) {
          ProductScene scene({type, 1, 5, tokens}, 0, fill);
          std::ranges::fill(scene.activations, activation);
          // Offsets cancel here, so a little more of the rounding shows.
          EXPECT_NEAR(scene.error_of(scene.computed(kernels, 1)), 0, 100 * kMargin);
        }
      }
    }
  });
}

TEST(batch_mates_do_not_change_a_product) {
  for_each_kernel([](WeightType type, const ProductKernels& kernels) {
    ProductScene scene({type, 3, 37, 131}, 2);
    const std::vector<float> together = scene.computed(kernels, 1);
    for (const int32_t tokens : {70, 9, 4, 3, 2, 1}) {
      scene.shape.tokens = tokens;
      const std::vector<float> fewer = scene.computed(kernels, 1);
      EXPECT(std::equal(fewer.begin(), fewer.end(), together.begin()));
    }
  });
}

TEST(threads_and_instruction_sets_do_not_change_a_product) {
  for_each_kernel([](WeightType type, const ProductKernels& kernels) {
    const ProductScene scene({type, 2, 150, 70, 2}, 3);
    const std::vector<float> alone = scene.computed(*kernels::supported_product_kernels()[0], 1);
    for (const int32_t threads : {2, 7}) EXPECT(scene.computed(kernels, threads) == alone);
  });
}

TEST(weights_that_are_not_packed_give_the_same_bits) {
  for_each_kernel([](WeightType type, const ProductKernels& kernels) {
    for (const int32_t tokens : {1, 6}) {
      const ProductScene scene({type, 11, 101, tokens, tokens == 1 ? 1 : 3}, 5);
      EXPECT(scene.computed(kernels, 2, /*is_packed=*/false) == scene.computed(kernels, 1));
    }
  });
}

TEST(unpacking_gives_the_stored_bytes_back) {
  for_each_kernel([](WeightType type, const ProductKernels& kernels) {
    const ProductScene scene({type, 3, 37, 1, 3}, 6);
    const kernels::Matrix matrix{&kernels, type, scene.columns, scene.shape.rows};
    std::vector<std::byte> bytes(matrix.packed_bytes() * scene.shape.experts);
    kernels::pack(matrix, scene.shape.experts, scene.weights.data(), bytes.data(), 2);
    kernels::unpack(matrix, scene.shape.experts, bytes.data());
    bytes.resize(scene.weights.size());
    EXPECT(bytes == scene.weights);
  });
}

TEST(an_activation_that_is_not_finite_spoils_its_own_token_alone) {
  for_each_kernel([](WeightType type, const ProductKernels& kernels) {
    for (const float bad : {std::nanf(""), std::numeric_limits<float>::infinity()}) {
      ProductScene scene({type, 2, 11, 6}, 4);
      scene.activations[scene.columns + 17] = bad;
      const std::vector<float> output = scene.computed(kernels, 1);
      for (size_t index = 0; index < output.size(); ++index) {
        EXPECT_EQUAL(std::isnan(output[index]), index / 11 == 1);
      }
    }
  });
}

}  // namespace
}  // namespace gesso::test
