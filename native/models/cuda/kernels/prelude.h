// What the kernels need of CUDA. tests/native/cuda/emulator.cpp gives the same names their meaning on a CPU.
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned int;
using uint64_t = unsigned long long;

#define FUNCTION static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define KERNEL(name, threads, resident_blocks) \
  extern "C" __global__ void __launch_bounds__(threads, resident_blocks) name

FUNCTION uint32_t thread_index() { return threadIdx.x; }
FUNCTION uint32_t block_x() { return blockIdx.x; }
FUNCTION uint32_t block_y() { return blockIdx.y; }
FUNCTION void barrier() { __syncthreads(); }

FUNCTION uint8_t* shared_memory() {
  extern __shared__ __align__(16) uint8_t memory[];
  return memory;
}

// The value of the lane whose number differs from this one's in the bits of `mask`.
FUNCTION float exchange(float value, uint32_t mask) { return __shfl_xor_sync(0xffffffffU, value, mask); }
FUNCTION uint32_t fetch_and_add(uint32_t* counter, uint32_t value) { return atomicAdd(counter, value); }

// Starts to copy a chunk into shared memory. The cache also fetches what the next slab will need.
FUNCTION void start_copy(uint8_t* to, const uint8_t* from) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
}
FUNCTION void end_batch_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
// Waits for all but this thread's latest batches.
template <uint32_t kLatest>
FUNCTION void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kLatest) : "memory");
}

// Each digit of `selector` picks one of the eight bytes.
FUNCTION uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  return __byte_perm(low, high, selector);
}
FUNCTION uint32_t shift_pair(uint32_t low, uint32_t high, uint32_t bits) {
  return __funnelshift_r(low, high, bits);
}

// A word holds two half-precision numbers, the first in its low bits.
FUNCTION uint32_t halves_of(float first, float second) {
  uint32_t halves;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(second), "f"(first));
  return halves;
}
FUNCTION uint32_t subtract_halves(uint32_t left, uint32_t right) {
  uint32_t halves;
  asm("sub.rn.f16x2 %0, %1, %2;" : "=r"(halves) : "r"(left), "r"(right));
  return halves;
}
FUNCTION uint32_t multiply_add_halves(uint32_t left, uint32_t right, uint32_t addend) {
  uint32_t halves;
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(halves) : "r"(left), "r"(right), "r"(addend));
  return halves;
}

// A warp's product of 16 rows by 8 tokens, over 16 columns. Lane 4g + t gives the same four columns of rows g
// and g + 8, and of token g. It gets the sums of both those rows with tokens 2t and 2t + 1.
FUNCTION void multiply_fragment(const uint32_t* upper_row, const uint32_t* lower_row, const uint32_t* token,
                                float* upper_sums, float* lower_sums) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
      : "+f"(upper_sums[0]), "+f"(upper_sums[1]), "+f"(lower_sums[0]), "+f"(lower_sums[1])
      : "r"(upper_row[0]), "r"(lower_row[0]), "r"(upper_row[1]), "r"(lower_row[1]), "r"(token[0]),
        "r"(token[1]));
}
