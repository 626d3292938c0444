#include "kernels/products/kernels.h"

#include "platform/cpu_features.h"

namespace gesso::kernels {

std::vector<const ProductKernels*> supported_product_kernels() {
  std::vector<const ProductKernels*> supported;
#ifdef GESSO_X64
  if (platform::has_byte_dot_product()) supported.push_back(&kVnniProducts);
  if (platform::widest_instruction_set() != platform::InstructionSet::kPortable)
    supported.push_back(&kAvx2Products);
#elif defined(GESSO_ARM64)
  if (platform::has_byte_dot_product()) supported.push_back(&kDotProductProducts);
#endif
  return supported;
}

}  // namespace gesso::kernels
