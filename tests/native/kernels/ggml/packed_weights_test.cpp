#include "llama/cpu/packed_weights.h"

#include <cstring>
#include <functional>

#include "../../sampler/harness.h"
#include "../product_scene.h"
#include "library.h"
#include "llama/api.h"
#include "llama/cpu/counts.h"
#include "llama/cpu/device.h"

namespace gesso::test {
namespace {

using llama::api;
using llama::Owned;
using llama::cpu::KernelChoice;
using llama::cpu::lies_packed;

constexpr int32_t kRows = 37;
constexpr int32_t kTokens = 3;

ggml_backend_dev_t cpu() { return api().ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU); }

KernelChoice ours() { return {.products = kernels::supported_product_kernels().at(0)}; }

Owned<ggml_context> new_context() {
  return {api().ggml_init({.mem_size = 1 << 20, .mem_buffer = nullptr, .no_alloc = false}), api().ggml_free};
}

// A scene's matrix in a buffer of weights, and graphs over it.
class Weights {
 public:
  Weights(const ProductScene& scene, const KernelChoice& choice, bool is_packed) : scene_(scene) {
    llama::cpu::use_kernels(choice);
    backend_.reset(api().ggml_backend_dev_init(cpu(), nullptr));
    api().ggml_backend_set_n_threads(backend_.get(), 1);
    const int64_t shape[] = {scene.columns, scene.shape.rows};
    tensor = api().ggml_new_tensor(header_.get(),
                                   llama::cpu::kPackedTypes[static_cast<size_t>(scene.shape.type)], 2, shape);
    buffer_.reset(api().ggml_backend_alloc_ctx_tensors_from_buft(
        header_.get(), is_packed ? llama::cpu::packed_buffer_type(cpu(), choice)
                                 : api().ggml_backend_dev_buffer_type(cpu())));
    api().ggml_backend_buffer_set_usage(buffer_.get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    api().ggml_backend_tensor_set(tensor, scene.weights.data(), 0, scene.weights.size());
  }

  std::vector<float> product() { return product_of(tensor); }

  std::vector<float> product_of_later_rows() {
    ggml_tensor* view = api().ggml_view_2d(context_.get(), tensor, scene_.columns, kRows - 5, tensor->nb[1],
                                           5 * tensor->nb[1]);
    view->buffer = tensor->buffer;
    return product_of(view);
  }

  std::vector<float> rows() { return result_of(lookup()); }

  // The lookup is planned while the table is packed, and runs when it is not.
  std::vector<float> rows_before_a_cast() {
    ggml_tensor* rows = lookup();
    return result_of(rows, GGML_FUNCTION(ggml_cast)(context_.get(), tensor, GGML_TYPE_F32));
  }

  ggml_tensor* tensor = nullptr;

 private:
  ggml_tensor* input(ggml_type type, const std::vector<int64_t>& shape, const void* data) {
    ggml_tensor* made = api().ggml_new_tensor(context_.get(), type, std::ssize(shape), shape.data());
    std::memcpy(made->data, data, api().ggml_nbytes(made));
    return made;
  }

  ggml_tensor* lookup() {
    const int32_t ids[] = {kRows - 1, 0, 17, 17};
    return api().ggml_get_rows(context_.get(), tensor, input(GGML_TYPE_I32, {std::ssize(ids)}, ids));
  }

  std::vector<float> product_of(ggml_tensor* matrix) {
    ggml_tensor* activations = input(GGML_TYPE_F32, {scene_.columns, kTokens}, scene_.activations.data());
    return result_of(api().ggml_mul_mat(context_.get(), matrix, activations));
  }

  std::vector<float> result_of(ggml_tensor* node, ggml_tensor* later = nullptr) {
    ggml_cgraph* graph = api().ggml_new_graph_custom(context_.get(), 16, /*grads=*/false);
    api().ggml_build_forward_expand(graph, node);
    if (later != nullptr) api().ggml_build_forward_expand(graph, later);
    EXPECT(api().ggml_backend_graph_compute(backend_.get(), graph) == GGML_STATUS_SUCCESS);
    const auto* values = static_cast<const float*>(node->data);
    return {values, values + node->ne[0] * node->ne[1] * node->ne[2]};
  }

  const ProductScene& scene_;
  Owned<ggml_context> header_{api().ggml_init({.mem_size = 4096, .mem_buffer = nullptr, .no_alloc = true}),
                              api().ggml_free};
  Owned<ggml_context> context_ = new_context();
  Owned<ggml_backend> backend_{nullptr, api().ggml_backend_free};
  Owned<ggml_backend_buffer> buffer_{nullptr, api().ggml_backend_buffer_free};
};

void for_each_type(const std::function<void(const ProductScene&)>& body) {
  open_ggml();
  for (size_t type = 0; type < kernels::kWeightTypes; ++type) {
    set_context(text("type ", type));
    body(ProductScene({static_cast<kernels::WeightType>(type), 2, kRows, kTokens}, 1));
  }
}

TEST(a_graph_gives_our_products_whether_or_not_its_weights_are_packed) {
  for_each_type([](const ProductScene& scene) {
    for (const bool is_packed : {true, false}) {
      Weights weights(scene, ours(), is_packed);
      EXPECT(weights.product() == scene.computed(*ours().products, 1));
      EXPECT_EQUAL(lies_packed(*weights.tensor), is_packed);
    }
  });
}

TEST(a_type_that_is_not_chosen_stays_with_ggml) {
  for_each_type([](const ProductScene& scene) {
    KernelChoice others = ours();
    (scene.shape.experts > 1 ? others.expert_types : others.weight_types) =
        ~(1U << static_cast<uint32_t>(scene.shape.type));
    llama::cpu::reset_work_counts();
    EXPECT(Weights(scene, others, false).product() == Weights(scene, {}, false).product());
    EXPECT(llama::cpu::work_counts().at(0).ours == 0 && llama::cpu::work_counts().at(0).ggml == 2);
  });
}

TEST(rows_are_looked_up_in_a_table_that_stays_packed) {
  for_each_type([](const ProductScene& scene) {
    Weights packed(scene, ours(), true);
    EXPECT(packed.rows() == Weights(scene, {}, false).rows());
    EXPECT(lies_packed(*packed.tensor));
  });
}

TEST(any_other_use_of_packed_weights_sees_them_as_stored) {
  for_each_type([](const ProductScene& scene) {
    Weights cast(scene, ours(), true);
    EXPECT(cast.rows_before_a_cast() == Weights(scene, {}, false).rows());
    EXPECT(!lies_packed(*cast.tensor));
    EXPECT(cast.product() == scene.computed(*ours().products, 1));

    EXPECT(Weights(scene, ours(), true).product_of_later_rows() ==
           Weights(scene, ours(), false).product_of_later_rows());

    // The scheduler copies host memory to a GPU as it is, and anything else in this way.
    const Weights copied(scene, ours(), true);
    EXPECT(!GGML_FUNCTION(ggml_backend_buffer_is_host)(copied.tensor->buffer));
    std::vector<std::byte> bytes(scene.weights.size());
    api().ggml_backend_tensor_get(copied.tensor, bytes.data(), 0, bytes.size());
    EXPECT(bytes == scene.weights);
  });
}

TEST(a_loader_is_told_to_pack_only_matrices_and_a_tied_embedding) {
  open_ggml();
  const auto accepts = [](ggml_type type, const char* name, bool looks_up, bool packs_embedding) {
    KernelChoice choice = ours();
    choice.packs_embedding = packs_embedding;
    llama::cpu::use_kernels(choice);
    const Owned<ggml_context> context = new_context();
    const Owned<ggml_backend_buffer> buffer(
        api().ggml_backend_buft_alloc_buffer(llama::cpu::packed_buffer_type(cpu(), choice), 0),
        api().ggml_backend_buffer_free);
    const int64_t shape[] = {256, 4};
    ggml_tensor* weights =
        GGML_FUNCTION(ggml_set_name)(api().ggml_new_tensor(context.get(), type, 2, shape), name);
    weights->buffer = buffer.get();
    ggml_tensor* other =
        api().ggml_new_tensor(context.get(), looks_up ? GGML_TYPE_I32 : GGML_TYPE_F32, 1, shape);
    return api().ggml_backend_dev_supports_op(
        cpu(), (looks_up ? api().ggml_get_rows : api().ggml_mul_mat)(context.get(), weights, other));
  };
  EXPECT(accepts(GGML_TYPE_Q4_K, "blk.0.ffn_up.weight", false, false));
  EXPECT(!accepts(GGML_TYPE_Q3_K, "blk.0.ffn_up.weight", false, false));
  EXPECT(accepts(GGML_TYPE_Q4_K, "token_embd.weight", true, true));
  EXPECT(!accepts(GGML_TYPE_Q4_K, "token_embd.weight", true, false));
  EXPECT(!accepts(GGML_TYPE_Q4_K, "per_layer_token_embd.weight", true, true));
}

}  // namespace
}  // namespace gesso::test
