#include "models/ggml/packing.h"

#include "models/ggml/devices.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models {
namespace {

constexpr int64_t kProbeTokens = 512;
constexpr size_t kProbeTensors = 4;

bool can_multiply(ggml_type type, const Shape& shape, ggml_backend_buffer_type_t packing) {
  const Owned<ggml_context> context = make_context(kProbeTensors);
  const Owned<ggml_backend_buffer> buffer(api().ggml_backend_buft_alloc_buffer(packing, 0),
                                          api().ggml_backend_buffer_free);
  const auto tensor = [&](ggml_type element, const Shape& dimensions) {
    return api().ggml_new_tensor(context.get(), element, GGML_MAX_DIMS, dimensions.data());
  };
  ggml_tensor* weight = tensor(type, shape);
  weight->buffer = buffer.get();
  const int64_t width = shape[0];
  const bool has_experts = shape[2] > 1;
  const ggml_tensor* product =
      has_experts
          ? api().ggml_mul_mat_id(context.get(), weight, tensor(GGML_TYPE_F32, {width, 1, kProbeTokens, 1}),
                                  tensor(GGML_TYPE_I32, {1, kProbeTokens, 1, 1}))
          : api().ggml_mul_mat(context.get(), weight, tensor(GGML_TYPE_F32, {width, kProbeTokens, 1, 1}));
  return api().ggml_backend_dev_supports_op(cpu_device(), product);
}

}  // namespace

ggml_backend_buffer_type_t packing_for(ggml_type type, const Shape& shape) {
  // Looked up each time, because llama::cpu::use_kernels replaces the function.
  const auto list =
      reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(api().ggml_backend_reg_get_proc_address(
          api().ggml_backend_dev_backend_reg(cpu_device()), "ggml_backend_dev_get_extra_bufts"));
  if (list == nullptr || shape[1] == 1 || shape[3] != 1) return nullptr;
  for (auto* packing = list(cpu_device()); *packing != nullptr; ++packing) {
    if (can_multiply(type, shape, *packing)) return *packing;
  }
  return nullptr;
}

}  // namespace gesso::models
