#include "kernels/delta_net/delta_net.h"

#include <algorithm>

namespace gesso::kernels {

void advance(const DeltaNetKernels& kernels, const DeltaNet& net, std::atomic<int64_t>& progress,
             int32_t threads) {
  // Enough that a slow core holds nobody up, and so few that memory is read in long runs.
  constexpr int64_t kClaimsPerThread = 8;
  const int64_t bands = int64_t{net.sequences} * net.heads * (net.size / kBandRows);
  const int64_t run = std::max<int64_t>(1, bands / (kClaimsPerThread * threads));
  const auto claim = [&] { return progress.fetch_add(run, std::memory_order_relaxed); };
  for (int64_t first = claim(); first < bands; first = claim())
    kernels.advance(net, first, std::min(first + run, bands));
}

}  // namespace gesso::kernels
