// Products of quantised weights on tensor cores. A prelude and records.h come first. Run `npm run kernels`
// after any change in this folder. docs/internals/gpu-kernels.md gives the design.

#include "models/cuda/kernels/formats.h"

#include "models/cuda/kernels/prepare.h"

#include "models/cuda/kernels/multiply.h"

KERNEL(multiply_narrow, kNarrow.threads(), kNarrow.resident_blocks)(const Multiplication job) {
  multiply<kNarrow>(job);
}

KERNEL(multiply_wide, kWide.threads(), kWide.resident_blocks)(const Multiplication job) {
  multiply<kWide>(job);
}
