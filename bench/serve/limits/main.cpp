// Prints, as JSON, the best rates at which some threads read memory and multiply bytes.
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>

#include "platform/cpu_features.h"
#include "platform/workers.h"
#include "probe.h"

namespace gesso::bench {
namespace {

// Together they are about as large as a model, and far larger than any cache.
constexpr size_t kChunkBytes = size_t{2} << 20;
constexpr int32_t kChunks = 512;
constexpr int32_t kRounds = 4;

const Probe* best_probe() {
#ifdef GESSO_X64
  if (platform::has_byte_dot_product()) return &kVnniProbe;
  if (platform::widest_instruction_set() != platform::InstructionSet::kPortable) return &kAvx2Probe;
#elif defined(GESSO_ARM64)
  if (platform::has_byte_dot_product()) return &kDotProductProbe;
#endif
  return nullptr;
}

// The threads share out `tasks` tasks, each of which returns its amount of work. The result is per
// millisecond.
double rate(int32_t threads, int32_t tasks, const std::function<double(int32_t)>& task) {
  std::atomic<int32_t> next = 0;
  std::atomic<int64_t> done = 0;
  const auto started = std::chrono::steady_clock::now();
  platform::spread(threads, [&] {
    for (int32_t index = next++; index < tasks; index = next++) done += static_cast<int64_t>(task(index));
  });
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - started;
  return static_cast<double>(done) / time.count();
}

void measure(const Probe& probe, int32_t threads) {
  // One more chunk keeps the last prefetches inside the memory.
  auto* memory = static_cast<std::byte*>(std::aligned_alloc(kChunkBytes, (kChunks + 1) * kChunkBytes));
  if (memory == nullptr) std::abort();
#ifdef MADV_HUGEPAGE
  madvise(memory, kChunks * kChunkBytes, MADV_HUGEPAGE);
#endif
  const auto over_chunks = [&](const std::function<void(std::byte*)>& use) {
    return rate(threads, kChunks, [&](int32_t chunk) {
      use(memory + chunk * kChunkBytes);
      return static_cast<double>(kChunkBytes);
    });
  };
  over_chunks([](std::byte* chunk) { std::memset(chunk, 1, kChunkBytes); });
  double bytes = 0;
  double operations = 0;
  for (int32_t round = 0; round < kRounds; ++round) {
    for (const size_t streams : {1, 2, 4, 8}) {
      for (const size_t ahead : {512, 4096}) {
        const auto read = [&](std::byte* chunk) { probe.read(chunk, kChunkBytes, streams, ahead); };
        bytes = std::max(bytes, over_chunks(read));
      }
    }
    operations = std::max(operations, rate(threads, 8 * threads, [&](int32_t) { return probe.multiply(); }));
  }
  std::free(memory);
  std::printf(R"({"instructions": "%s", "bytes": %.0f, "operations": %.0f})", probe.name, bytes, operations);
}

}  // namespace
}  // namespace gesso::bench

int main(int count, char** arguments) {
  const gesso::bench::Probe* probe = gesso::bench::best_probe();
  if (count != 2 || probe == nullptr) {
    std::fputs("The probe needs a number of threads, and a processor with AVX2 or NEON's dot product.\n",
               stderr);
    return 1;
  }
  gesso::bench::measure(*probe, std::stoi(arguments[1]));
  return 0;
}
