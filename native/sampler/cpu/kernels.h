#pragma once

#include <cstdint>

#include "sampler/core/row.h"

// The vector loops, as plain data and function pointers. Files built for a wide instruction set include
// this, so it defines no function: the linker could pick their copy for every caller.
namespace gesso::sampler::cpu {

inline constexpr int32_t kBlockSize = 128;

// Arrays that kernels read are padded with -inf to a multiple of this: two of the widest vector.
inline constexpr int32_t kPadding = 32;

// How far ahead weigh() prefetches, in logits.
inline constexpr int32_t kLookahead = 4096;

// A read-only row in blocks, some of them replaced by changed copies. The last is always whole.
struct Blocks {
  const void* data;
  Format format;
  int32_t count;
  uint8_t* is_copied;
  // A copied block lies at its own offset in here.
  float* copies;
  // Each block's highest logit. At -inf the block is gone, whatever it holds.
  float* maxima;
};

// The logits from `low` to `high`, both included. `low` is finite, so -inf is never inside.
struct Interval {
  float low;
  float high;
};

// A logit's distance is logit - best, but no less than `floor`. Its weight is 2 to the power distance *
// scale.
struct Weighting {
  float best;
  float floor;
  float scale;
};

struct Weights {
  double mass;
  // The sum of weight * distance.
  double moment;
};

struct Tally {
  int32_t count;
  double mass;
};

struct Tallies {
  Tally inner;
  Tally outer;
};

struct Moments {
  int32_t count;
  double sum;
  double squares;
};

struct Kernels {
  // Fills in the maxima. Returns false if a logit may be NaN or +inf, and the maxima then mean nothing.
  bool (*scan)(const Blocks& blocks);
  // Writes one block as floats.
  void (*widen)(const Blocks& blocks, int32_t block, float* output);
  // Lists the tokens in an interval by id, and returns how many. Past `limit` it stops at the end of a block.
  int32_t (*gather)(const Blocks& blocks, Interval interval, int32_t limit, float* logits, int32_t* tokens);
  // Removes the tokens outside an interval.
  void (*clip)(const Blocks& blocks, Interval interval);
  // Puts every logit through soft_cap() of core/logit.h, to within 3e-7 of the cap, which is above 0.
  void (*soft_cap)(const Blocks& blocks, float cap);
  Weights (*weigh)(const Blocks& blocks, Weighting weighting);
  // Counts and weighs two intervals in one sweep. The outer contains the inner.
  Tallies (*tally)(const Blocks& blocks, Weighting weighting, Interval inner, Interval outer);
  // Of the finite logits' distances from `centre`.
  Moments (*moments)(const Blocks& blocks, float centre);
  float (*maximum)(const float* values, int32_t size);
  int32_t (*count_at_least)(const float* values, int32_t size, float floor);
};

extern const Kernels kPortableKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kNeonKernels;

// The widest of those, with the two that read a whole row done by vDSP and vvexpf, in the memory where the
// row lies. Throws std::runtime_error where there is no Accelerate.
const Kernels& accelerate_kernels();

}  // namespace gesso::sampler::cpu
