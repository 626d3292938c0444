// What the kernels need of Metal. prelude_cuda.h gives the same names their meaning there.
#ifdef __METAL_VERSION__
#include <metal_stdlib>
#endif

using namespace metal;

#define DEVICE device
#define GROUP threadgroup
#define THREAD thread
#define CONSTANT static constant constexpr
#define FUNCTION static inline
#define METHOD
#define UNROLL _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")
#define GROUP_VARIABLE(Type, name) threadgroup Type name

using Atomic = atomic_uint;
#define ATOMIC_ADD(pointer, value) atomic_fetch_add_explicit(pointer, value, memory_order_relaxed)
#define ATOMIC_LOAD(pointer) atomic_load_explicit(pointer, memory_order_relaxed)
#define ATOMIC_CLEAR(pointer) atomic_store_explicit(pointer, 0U, memory_order_relaxed)

#define KERNEL(name) \
  [[max_total_threads_per_threadgroup(512)]] kernel void name( \
      constant Parameters& parameters [[buffer(0)]], device const float* logits [[buffer(1)]], \
      device const uint8_t* plans [[buffer(2)]], device uint8_t* scratch [[buffer(3)]], \
      device uint8_t* results [[buffer(4)]], uint2 place [[threadgroup_position_in_grid]], \
      uint2 size [[threads_per_threadgroup]], uint32_t index [[thread_index_in_threadgroup]]) { \
    GROUP_VARIABLE(Slots, slots); \
    GROUP_VARIABLE(Histogram, histogram); \
    const Parameters copy = parameters; \
    const Call call = {copy,       logits,  plans,   scratch, results, &slots, \
                       &histogram, place.x, place.y, index,   size.x}; \
    run_##name(call); \
  }

FUNCTION void group_barrier() { threadgroup_barrier(mem_flags::mem_threadgroup); }
FUNCTION void device_barrier() { threadgroup_barrier(mem_flags::mem_device); }

// The value of the lane whose number differs from this one's in the bits of `mask`.
template <typename Value>
FUNCTION Value exchange(Value value, uint32_t mask) {
  union {
    uint4 words[(sizeof(Value) + 15) / 16];
    Value whole;
  } parts = {};
  parts.whole = value;
  for (uint32_t part = 0; part < (sizeof(Value) + 15) / 16; ++part) {
    parts.words[part] = simd_shuffle_xor(parts.words[part], static_cast<uint16_t>(mask));
  }
  return parts.whole;
}

FUNCTION uint32_t bits_of(float value) { return as_type<uint32_t>(value); }
FUNCTION float float_of(uint32_t bits) { return as_type<float>(bits); }
FUNCTION uint32_t bit_width(uint64_t value) {
  const uint32_t high = static_cast<uint32_t>(value >> 32);
  return high != 0 ? 64 - clz(high) : 32 - clz(static_cast<uint32_t>(value));
}
FUNCTION bool is_nan(float value) { return isnan(value); }
FUNCTION float lesser(float left, float right) { return fmin(left, right); }
FUNCTION float greater(float left, float right) { return fmax(left, right); }
FUNCTION float magnitude(float value) { return fabs(value); }
FUNCTION float fused(float left, float right, float addend) { return fma(left, right, addend); }
FUNCTION float reciprocal(float value) { return 1 / value; }
FUNCTION float power_of_two(float exponent) { return precise::exp2(exponent); }
FUNCTION float logarithm(float value) { return precise::log(value); }
FUNCTION float square_root(float value) { return precise::sqrt(value); }
