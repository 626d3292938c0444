#include <algorithm>
#include <cstdlib>
#include <new>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include "fixtures.h"
#include "harness.h"
#include "sampler/core/canvas.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/host.h"
#include "sampler/sampler.h"

namespace {
thread_local int64_t allocations = 0;
}  // namespace

// Inlined, these would look to GCC like malloc() and free() mixed with `new` and `delete`.
[[gnu::noinline]] void* operator new(size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace gesso::test {
namespace {

using namespace sampler;

// Logits that cannot be written, and that end where memory that cannot even be read begins.
class GuardedRow {
 public:
  explicit GuardedRow(const std::vector<float>& logits) {
#ifdef _WIN32
    pages_ = static_cast<float*>(VirtualAlloc(nullptr, 2 * kHalf, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE));
#else
    pages_ =
        static_cast<float*>(mmap(nullptr, 2 * kHalf, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0));
#endif
    float* end = pages_ + kCapacity;
    row_ = {std::copy_backward(logits.begin(), logits.end(), end), static_cast<int32_t>(logits.size()),
            Format::kF32};
#ifdef _WIN32
    DWORD before = 0;
    EXPECT(VirtualProtect(pages_, kHalf, PAGE_READONLY, &before) &&
           VirtualProtect(end, kHalf, PAGE_NOACCESS, &before));
#else
    EXPECT(mprotect(pages_, kHalf, PROT_READ) == 0 && mprotect(end, kHalf, PROT_NONE) == 0);
#endif
  }
  GuardedRow(const GuardedRow&) = delete;
  GuardedRow& operator=(const GuardedRow&) = delete;
  ~GuardedRow() {
#ifdef _WIN32
    VirtualFree(pages_, 0, MEM_RELEASE);
#else
    munmap(pages_, 2 * kHalf);
#endif
  }

  [[nodiscard]] Row row() const { return row_; }

 private:
  static constexpr size_t kCapacity = 1 << 14;
  static constexpr size_t kHalf = kCapacity * sizeof(float);

  float* pages_;
  Row row_{};
};

TEST(nothing_writes_to_the_logits_or_reads_past_them) {
  for (int32_t seed = 0; seed < by_effort(60, 500, 3000); ++seed) {
    Random random(seed);
    const int32_t size = 1 + random.below(5000);
    const std::vector<float> logits = make_logits(any_shape(random), size, random);
    const GuardedRow guarded(logits);
    const Row row = guarded.row();
    const Settings settings = any_settings(size, random);
    const std::vector<int32_t> history = repetitive_history(logits, random);
    for (const Target target : all_targets()) {
      EXPECT_EQUAL(Sampler(settings, history, target).sample(row).token,
                   Sampler(settings, history, target).sample(row_of(logits)).token);
      const double uniform = 0.999;
      CanvasCell cell{};
      reduce_canvas({{&row, 1}, {&uniform, 1}, 1}, target, 1, {&cell, 1});
    }
  }
}

TEST(no_token_after_the_first_allocates) {
  constexpr int32_t kSize = 3001;
  Random random(9);
  std::vector<std::vector<float>> rows(8);
  for (std::vector<float>& logits : rows) logits = make_logits(any_shape(random), kSize, random);
  for (int32_t seed = 0; seed < by_effort(20, 200, 2000); ++seed) {
    const Settings settings = any_settings(kSize, random);
    set_context(describe(settings));
    const int64_t before_sampler = allocations;
    Sampler sampler(settings, repetitive_history(rows.front(), random), cpu::supported_targets().back());
    sampler.sample(row_of(rows.front()));
    const int64_t before_tokens = allocations;
    EXPECT(before_tokens > before_sampler);
    for (int32_t step = 0; step < 24; ++step) sampler.sample(row_of(rows[step % rows.size()]));
    EXPECT_EQUAL(allocations - before_tokens, 0);
  }
}

}  // namespace
}  // namespace gesso::test
