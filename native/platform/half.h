#pragma once

#include <bit>
#include <cstdint>

// The two 16-bit float formats, in plain C++.
namespace gesso::platform {

inline float widen_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

inline float widen_f16(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = (bits & 0x7fffU) << 13;
  // Multiplying moves the exponent to a float's bias, and normalises subnormals on the way.
  const uint32_t finite = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  const bool special = (bits & 0x7c00U) == 0x7c00U;
  return std::bit_cast<float>(sign | (special ? magnitude | 0x7f800000U : finite));
}

}  // namespace gesso::platform
