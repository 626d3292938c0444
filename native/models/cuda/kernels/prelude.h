// What the kernels need of CUDA. tests/native/cuda/emulator.cpp gives the same names their meaning on a CPU.
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned int;
using int64_t = long long;
using uint64_t = unsigned long long;

#define FUNCTION [[maybe_unused]] static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define KERNEL(name, threads, resident_blocks) \
  extern "C" __global__ void __launch_bounds__(threads, resident_blocks) name

FUNCTION uint32_t thread_index() { return threadIdx.x; }
FUNCTION uint32_t block_x() { return blockIdx.x; }
FUNCTION uint32_t block_y() { return blockIdx.y; }
FUNCTION void barrier() { __syncthreads(); }

FUNCTION uint8_t* shared_memory() {
  extern __shared__ __align__(1024) uint8_t memory[];
  return memory;
}

FUNCTION uint32_t shared_address(const uint8_t* bytes) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(bytes));
}

// The value of the lane whose number differs from this one's in the bits of `mask`.
FUNCTION float exchange(float value, uint32_t mask) { return __shfl_xor_sync(0xffffffffU, value, mask); }
FUNCTION uint32_t of_first_lane(uint32_t value) { return __shfl_sync(0xffffffffU, value, 0); }
FUNCTION uint32_t fetch_and_add(uint32_t* counter, uint32_t value) { return atomicAdd(counter, value); }

// Starts to copy a chunk into shared memory. The cache also fetches what the next slab will need.
FUNCTION void start_copy(uint8_t* to, const uint8_t* from) {
  asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from)
               : "memory");
}
FUNCTION void end_batch_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
// Waits for all but this thread's latest batches.
template <uint32_t kLatest>
FUNCTION void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kLatest) : "memory");
#if __CUDA_ARCH__ == 900
  // A warpgroup's tensor cores read shared memory by a path of their own.
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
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

// Lanes 8i to 8i + 7 each name a chunk. Lane 4g + t gets, as its word i, word t of the chunk that 8i + g
// names.
FUNCTION void load_fragments(const uint8_t* chunk, uint32_t (&words)[4]) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3},[%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(shared_address(chunk))
               : "memory");
}

#define FRAGMENT "r"(upper_row[0]), "r"(lower_row[0]), "r"(upper_row[1]), "r"(lower_row[1])
#define FOUR_SUMS(first) \
  "+f"(sums[first]), "+f"(sums[first + 1]), "+f"(sums[first + 2]), "+f"(sums[first + 3])

// A warp's product of 16 rows by 8 tokens, over 16 columns. Lane 4g + t gives the same four columns of rows g
// and g + 8, and of token g. It gets the sums of the first row with tokens 2t and 2t + 1, then the second's.
FUNCTION void multiply_fragment(const uint32_t* upper_row, const uint32_t* lower_row, const uint32_t* token,
                                float* sums) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
      : FOUR_SUMS(0)
      : FRAGMENT, "r"(token[0]), "r"(token[1]));
}

// Starts the same for all of a tile's tokens, in four warps at once. The first token's first chunk lies
// `offset` bytes into `stage`.
template <uint32_t kTokens>
FUNCTION void start_fragments(const uint32_t* upper_row, const uint32_t* lower_row, const uint8_t* stage,
                              uint32_t offset, float* sums) {
  // Rows of 128 bytes are swizzled, and each eight tokens lie 1,024 bytes after the last.
  const uint64_t descriptor =
      1ULL << 62 | 64ULL << 32 | ((shared_address(stage) >> 4) + (1 << 16 | offset >> 4));
  if constexpr (kTokens == 24) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n24k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11"
        "},{%12,%13,%14,%15},%16,1,1,1,0;"
        : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8)
        : FRAGMENT, "l"(descriptor)
        : "memory");
  } else {
    static_assert(kTokens == 64);
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
        "},{%32,%33,%34,%35},%36,1,1,1,0;"
        : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16), FOUR_SUMS(20),
          FOUR_SUMS(24), FOUR_SUMS(28)
        : FRAGMENT, "l"(descriptor)
        : "memory");
  }
}

// Keeps the compiler from moving work on a register across what follows.
FUNCTION void pin(uint32_t& word) { asm volatile("" : "+r"(word)::"memory"); }
FUNCTION void pin(float& sum) { asm volatile("" : "+f"(sum)::"memory"); }

// These come before and after a batch of start_fragments(), whose registers must then be left alone.
FUNCTION void begin_fragments() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
FUNCTION void end_fragments() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
// Waits for all but the latest batches.
template <uint32_t kLatest>
FUNCTION void await_fragments() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kLatest) : "memory");
}
