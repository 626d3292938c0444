#pragma once

#include <ggml-backend.h>

#include <array>
#include <utility>

#include "kernels/products/matrix.h"
#include "llama/cpu/choice.h"

// A type of ggml buffer that packs weights for our products as they are loaded. Only those products can read
// it.
namespace gesso::llama::cpu {

// In the order of kernels::WeightType.
constexpr std::array<ggml_type, kernels::kWeightTypes> kPackedTypes{
    GGML_TYPE_Q4_0, GGML_TYPE_Q5_0, GGML_TYPE_Q8_0, GGML_TYPE_MXFP4,
    GGML_TYPE_Q4_K, GGML_TYPE_Q5_K, GGML_TYPE_Q6_K, GGML_TYPE_IQ4_XS};

// While one lives, the weights that this thread packs come from a mapped file or from scratch memory, whose
// pages are released as each tensor is done. Any other memory would lose its contents by that.
class MappedSource {
 public:
  explicit MappedSource(bool is_mapped) : before_(std::exchange(declared_, is_mapped)) {}
  MappedSource(const MappedSource&) = delete;
  MappedSource& operator=(const MappedSource&) = delete;
  ~MappedSource() { declared_ = before_; }

  static bool is_declared() { return declared_; }

 private:
  static inline thread_local bool declared_ = false;
  bool before_;
};

// It lasts as long as the process.
ggml_backend_buffer_type_t packed_buffer_type(ggml_backend_dev_t device, const KernelChoice& choice);

bool is_packed(ggml_backend_buffer_type_t type);

bool reads_packed_weights(const ggml_tensor& node);

// Whether a node that reads packed weights is a product that our kernels can compute.
bool is_packed_product(const ggml_tensor& node);

// The shape of one of a packed tensor's matrices.
kernels::Matrix packed_matrix(const ggml_tensor& weights);

}  // namespace gesso::llama::cpu
