#include "../../sampler/harness.h"
#include "../product_scene.h"
#include "library.h"
#include "llama/cpu/packed_weights.h"

namespace gesso::test {
namespace {

TEST(the_scalar_twin_reads_each_weight_type_as_ggml_does) {
  for (size_t index = 0; index < kernels::kWeightTypes; ++index) {
    const ProductScene scene({static_cast<kernels::WeightType>(index), 7, 9, 1}, 0);
    const ggml_type_traits* traits = GGML_FUNCTION(ggml_get_type_traits)(llama::cpu::kPackedTypes[index]);
    set_context(traits->type_name);
    std::vector<float> expected(scene.weights.size() / traits->type_size * traits->blck_size);
    traits->to_float(scene.weights.data(), expected.data(), std::ssize(expected));
    EXPECT(dequantized(scene.shape.type, scene.weights) == expected);
  }
}

}  // namespace
}  // namespace gesso::test
