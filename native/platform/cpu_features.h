#pragma once

#if defined(__x86_64__) || defined(_M_X64)
#define GESSO_X64
#elif defined(__aarch64__) || defined(_M_ARM64)
#define GESSO_ARM64
#endif

namespace gesso::platform {

// Each has a vector type in vector_*.h. A CPU with AVX-512 runs AVX2 too.
enum class InstructionSet { kPortable, kAvx2, kAvx512, kNeon };

// The widest that this CPU and its operating system can run.
InstructionSet widest_instruction_set();

// Whether one instruction adds four products of bytes to each lane: AVX-512 VNNI, or the dot product of NEON.
bool has_byte_dot_product();

}  // namespace gesso::platform
