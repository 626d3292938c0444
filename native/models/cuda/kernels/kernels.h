// Products of quantised weights on tensor cores. A prelude and records.h come first. Run `npm run kernels`
// after any change in this folder. docs/internals/gpu-kernels.md gives the design.

#if __CUDA_ARCH__ == 900
inline constexpr Tilings kTilings = kHopperTilings;
#else
inline constexpr Tilings kTilings = kAmpereTilings;
#endif

#include "models/cuda/kernels/formats.h"

#include "models/cuda/kernels/prepare.h"

#include "models/cuda/kernels/multiply.h"

KERNEL(multiply_narrow, kTilings.narrow.threads(),
       kTilings.narrow.resident_blocks)(const Multiplication job) {
  multiply<kTilings.narrow>(job);
}

KERNEL(multiply_wide, kTilings.wide.threads(), kTilings.wide.resident_blocks)(const Multiplication job) {
  multiply<kTilings.wide>(job);
}
