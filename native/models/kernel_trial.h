#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "llama/cpu/choice.h"
#include "llama/cpu/counts.h"

namespace gesso::models {

// Gives our kernels and ggml's the same work, as real graphs on this thread's pool. ggml gets what it would
// have in a model: its own packing, if `ours` allows that, or else a BLAS back end if one is registered.
class KernelTrial {
 public:
  explicit KernelTrial(const llama::cpu::KernelChoice& ours);
  KernelTrial(const KernelTrial&) = delete;
  KernelTrial& operator=(const KernelTrial&) = delete;
  ~KernelTrial();

  // The largest difference between the two results over a few odd shapes, as a share of the results' root
  // mean square. Infinite if either is not a number.
  double difference(llama::cpu::Work work);

  // The milliseconds that each side takes for `rows` rows, with its operands out of the processor's caches.
  // Operands are kept from one call to the next for the same work.
  struct Times {
    double ours;
    double ggml;
  };
  Times time(llama::cpu::Work work, int32_t rows);

  // The milliseconds in which all the pool's threads meet: microseconds, unless other programs hold the
  // cores.
  [[nodiscard]] double meeting_time() const;

 private:
  class Side;

  void flush_caches();

  llama::cpu::KernelChoice choice_;
  std::optional<llama::cpu::Work> timed_;
  std::unique_ptr<Side> ours_;
  std::unique_ptr<Side> ggml_;
  std::vector<uint64_t> ballast_;
};

}  // namespace gesso::models
