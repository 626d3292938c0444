#include "models/ggml/packing.h"

#include "models/ggml/devices.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models {
namespace {

constexpr int64_t kProbeTokens = 512;
constexpr size_t kProbeTensors = 4;

// A weight without data, about which the CPU can be asked what it could compute.
class Probe {
 public:
  Probe(ggml_type type, const Shape& shape, ggml_backend_buffer_type_t packing)
      : context_(make_context(kProbeTensors)),
        buffer_(api().ggml_backend_buft_alloc_buffer(packing, 0), api().ggml_backend_buffer_free),
        weight_(tensor(type, shape)) {
    weight_->buffer = buffer_.get();
  }

  bool can_multiply() {
    const int64_t width = weight_->ne[0];
    const bool has_experts = weight_->ne[2] > 1;
    return is_supported(has_experts
                            ? api().ggml_mul_mat_id(context_.get(), weight_,
                                                    tensor(GGML_TYPE_F32, {width, 1, kProbeTokens, 1}),
                                                    tensor(GGML_TYPE_I32, {1, kProbeTokens, 1, 1}))
                            : api().ggml_mul_mat(context_.get(), weight_,
                                                 tensor(GGML_TYPE_F32, {width, kProbeTokens, 1, 1})));
  }

  bool can_look_up_tokens() {
    kEmbeddingName.copy(weight_->name, kEmbeddingName.size());
    return is_supported(
        api().ggml_get_rows(context_.get(), weight_, tensor(GGML_TYPE_I32, {kProbeTokens, 1, 1, 1})));
  }

 private:
  ggml_tensor* tensor(ggml_type type, const Shape& shape) {
    return api().ggml_new_tensor(context_.get(), type, GGML_MAX_DIMS, shape.data());
  }
  static bool is_supported(const ggml_tensor* node) {
    return api().ggml_backend_dev_supports_op(cpu_device(), node);
  }

  Owned<ggml_context> context_;
  Owned<ggml_backend_buffer> buffer_;
  ggml_tensor* weight_;
};

}  // namespace

ggml_backend_buffer_type_t packing_for(ggml_type type, const Shape& shape) {
  // Looked up each time, because llama::cpu::use_kernels replaces the function.
  const auto list =
      reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(api().ggml_backend_reg_get_proc_address(
          api().ggml_backend_dev_backend_reg(cpu_device()), "ggml_backend_dev_get_extra_bufts"));
  if (list == nullptr || shape[1] == 1 || shape[3] != 1) return nullptr;
  for (auto* packing = list(cpu_device()); *packing != nullptr; ++packing) {
    if (Probe(type, shape, *packing).can_multiply()) return *packing;
  }
  return nullptr;
}

ggml_backend_buffer_type_t packing_for_embedding(ggml_type type, const Shape& shape) {
  auto* packing = packing_for(type, shape);
  return packing != nullptr && Probe(type, shape, packing).can_look_up_tokens() ? packing : nullptr;
}

}  // namespace gesso::models
