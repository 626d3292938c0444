#include <algorithm>
#include <cmath>

#include "../sampler/harness.h"
#include "attention_scene.h"

namespace gesso::test {
namespace {

using kernels::AttentionKernels;

constexpr double kMargin = 2e-5;

std::vector<const AttentionKernels*> all_kernels() {
  auto supported = kernels::supported_attention_kernels();
  EXPECT(!supported.empty());
  return supported;
}

kernels::AttentionShape shape_of(int32_t slices, int32_t tokens, int32_t columns) {
  return {slices, tokens, columns, /*kv_heads=*/3, /*group=*/3, /*key_size=*/32, /*value_size=*/32};
}

TEST(attention_matches_its_scalar_twin) {
  for (int32_t seed = 0; seed < by_effort(60, 200, 3000); ++seed) {
    const Scene scene(random_options(seed));
    const std::vector<float> expected = scene.expected();
    for (const AttentionKernels* supported : all_kernels()) {
      // Each of the two kernels is right for any number of queries.
      for (const int32_t many_queries : {1, INT32_MAX}) {
        set_context(text(supported->name, ", many from ", many_queries, ", ", describe(scene.options)));
        AttentionKernels kernels = *supported;
        kernels.many_queries = many_queries;
        EXPECT_NEAR(largest_difference(scene.computed(kernels, 1), expected), 0, kMargin);
      }
    }
  }
}

TEST(attention_takes_scores_far_apart) {
  for (const int32_t tokens : {1, 20}) {
    Scene scene({.shape = shape_of(1, tokens, 600)});
    scene.scale *= 40;
    for (const AttentionKernels* kernels : all_kernels())
      EXPECT_NEAR(largest_difference(scene.computed(*kernels, 1), scene.expected()), 0, 40 * kMargin);
  }
}

TEST(attention_passes_on_a_nan_to_its_own_query_alone) {
  for (const int32_t tokens : {1, 20}) {
    Scene scene({.shape = shape_of(1, tokens, 300)});
    scene.queries[0] = std::nanf("");
    for (const AttentionKernels* kernels : all_kernels()) {
      const std::vector<float> output = scene.computed(*kernels, 1);
      EXPECT(std::isnan(output[0]));
      EXPECT_EQUAL(std::ranges::count_if(output, [](float value) { return std::isnan(value); }), 32);
    }
  }
}

TEST(threads_do_not_change_attention) {
  for (const auto& shape :
       {shape_of(2, 1, 4500), shape_of(2, 7, 900), shape_of(1, 33, 2100), shape_of(2, 70, 200)}) {
    const Scene scene({.shape = shape, .lists_cells = true});
    for (const AttentionKernels* kernels : all_kernels()) {
      set_context(text(kernels->name, ", ", describe(scene.options)));
      const std::vector<float> alone = scene.computed(*kernels, 1);
      EXPECT_NEAR(largest_difference(alone, scene.expected()), 0, kMargin);
      for (const int32_t threads : {2, 5, 48}) EXPECT(scene.computed(*kernels, threads) == alone);
    }
  }
}

TEST(other_replies_do_not_change_attention) {
  Scene scene({.shape = shape_of(8, 1, 700), .lists_cells = true});
  for (const AttentionKernels* kernels : all_kernels()) {
    scene.options.shape.slices = 8;
    const std::vector<float> together = scene.computed(*kernels, 2);
    scene.options.shape.slices = 1;
    EXPECT(std::equal(together.begin(), together.begin() + 9 * 32, scene.computed(*kernels, 2).begin()));
  }
}

TEST(attention_costs_what_its_tokens_see) {
  for (const MaskKind mask : {MaskKind::kCausal, MaskKind::kWindow, MaskKind::kSequences}) {
    const Scene scene({.shape = shape_of(1, 100, 1000), .mask = mask});
    kernels::Visibility visibility;
    visibility.scan(scene.options.shape, {.biases = scene.mask.data(), .slices = 1, .cells = nullptr});
    int64_t visited = 0;
    for (const auto& tile : visibility.tiles) visited += tile.tokens * tile.cell_count;
    EXPECT(4 * visited < 5 * std::ranges::count(scene.mask, 0));
    EXPECT(visibility.tiles.size() <= 15);
  }
}

TEST(attention_lists_the_cells_of_a_prompt_once) {
  const Scene scene({.shape = shape_of(1, 100, 1000)});
  kernels::Visibility visibility;
  visibility.scan(scene.options.shape, {.biases = scene.mask.data(), .slices = 1, .cells = nullptr});
  EXPECT(visibility.tiles.size() > 1);
  EXPECT(visibility.cells.size() == 1000);
}

}  // namespace
}  // namespace gesso::test
