#pragma once

#include <ggml-backend.h>

#include <array>
#include <optional>

#include "kernels/products/matrix.h"
#include "llama/cpu/choice.h"

// A type of ggml buffer that packs weights for our products as they are loaded. No other back end takes it
// for host memory, so none reads it directly. A tensor that is wanted for anything else is unpacked for good.
namespace gesso::llama::cpu {

// In the order of kernels::WeightType.
constexpr std::array<ggml_type, kernels::kWeightTypes> kPackedTypes{
    GGML_TYPE_Q4_0, GGML_TYPE_Q5_0, GGML_TYPE_Q8_0, GGML_TYPE_MXFP4,
    GGML_TYPE_Q4_K, GGML_TYPE_Q5_K, GGML_TYPE_Q6_K, GGML_TYPE_IQ4_XS};

// It lasts as long as the process.
ggml_backend_buffer_type_t packed_buffer_type(ggml_backend_dev_t device, const KernelChoice& choice);

bool is_packed(ggml_backend_buffer_type_t type);

// The answer to a loader that asks whether a node can read weights in that type of buffer. Nothing if the
// node is no such question.
std::optional<bool> answer_to_loader(const ggml_tensor& node);

// Whether the tensor's bytes are packed now. Those of a view are its source's.
bool lies_packed(const ggml_tensor& tensor);

// Lays the tensor out as ggml expects, if it lies packed. No graph that reads it may be running.
void unpack(const ggml_tensor& tensor);

// Whether a node multiplies weights, packed or not, in a way that is ours under `choice`.
bool is_our_product(const ggml_tensor& node, const KernelChoice& choice);

// The shape of one of the matrices in the weights of such a product.
kernels::Matrix matrix_of(const ggml_tensor& weights, const KernelChoice& choice);

// Whether a node looks up rows of packed weights in a way that `look_up` can.
bool is_packed_lookup(const ggml_tensor& node);

// One thread's share of such a node.
void look_up(const ggml_tensor& node, int32_t thread, int32_t threads);

}  // namespace gesso::llama::cpu
