// What the kernels need of CUDA. prelude_metal.h gives the same names their meaning there.
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned int;
using uint64_t = unsigned long long;

#define DEVICE
#define GROUP
#define THREAD
#define CONSTANT static constexpr
#define FUNCTION static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

using Atomic = uint32_t;
#define ATOMIC_ADD(pointer, value) atomicAdd(pointer, value)
// A barrier or a launch always lies between these and any addition.
#define ATOMIC_LOAD(pointer) (*static_cast<volatile Atomic*>(pointer))
#define ATOMIC_CLEAR(pointer) (*(pointer) = 0)

#define KERNEL(name) \
  extern "C" __global__ void __launch_bounds__(kMostThreads, 2) \
      name(Parameters parameters, const float* logits, const uint8_t* plans, uint8_t* scratch, \
           uint8_t* results) { \
    __shared__ Slots slots; \
    __shared__ Histogram histogram; \
    const Call call = {parameters, logits,     plans,      scratch,     results,   &slots, \
                       &histogram, blockIdx.x, blockIdx.y, threadIdx.x, blockDim.x}; \
    run_##name(call); \
  }

FUNCTION void group_barrier() { __syncthreads(); }
FUNCTION void device_barrier() { __syncthreads(); }

// The value of the lane whose number differs from this one's in the bits of `mask`.
template <typename Value>
FUNCTION Value exchange(Value value, uint32_t mask) {
  union {
    uint32_t words[sizeof(Value) / 4];
    Value whole;
  } parts;
  parts.whole = value;
  UNROLL for (uint32_t part = 0; part < sizeof(Value) / 4; ++part) {
    parts.words[part] = __shfl_xor_sync(0xffffffffU, parts.words[part], mask);
  }
  return parts.whole;
}

FUNCTION uint32_t bits_of(float value) { return __float_as_uint(value); }
FUNCTION float float_of(uint32_t bits) { return __uint_as_float(bits); }
FUNCTION uint32_t bit_width(uint64_t value) { return 64 - __clzll(value); }
FUNCTION bool is_nan(float value) { return isnan(value); }
FUNCTION float lesser(float left, float right) { return fminf(left, right); }
FUNCTION float greater(float left, float right) { return fmaxf(left, right); }
FUNCTION float magnitude(float value) { return fabsf(value); }
FUNCTION float fused(float left, float right, float addend) { return fmaf(left, right, addend); }
FUNCTION float logarithm(float value) { return logf(value); }
FUNCTION float square_root(float value) { return sqrtf(value); }

// Within one unit in the last place.
FUNCTION float reciprocal(float value) {
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
  return inverse;
}

// exp2f() without its care for subnormal results, which the kernels never ask for.
FUNCTION float power_of_two(float exponent) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}
