// How a group reads its slice of a row.

CONSTANT float kLargest = 3.402823466e+38F;

FUNCTION float minus_infinity() { return float_of(0xff800000U); }

// As sampler/logit.h: NaN counts as -inf, and +inf as the largest float.
FUNCTION float sanitize(float logit) { return is_nan(logit) ? minus_infinity() : lesser(logit, kLargest); }

// As sampler/logit.h, for a cap above 0. tanh(x) = 2 / (1 + e^-2x) - 1.
FUNCTION float soft_cap(float logit, float cap) {
  const float power = power_of_two(lesser(logit * (-2.88539008F / cap), 64.0F));
  return logit < -kLargest ? logit : fused(2 * cap, reciprocal(1 + power), -cap);
}

// How many loads a thread has in flight. A canvas, unlike a few rows, comes from beyond the cache.
enum : uint32_t { kRun = 8, kCanvasRun = 16 };

struct Slice {
  uint32_t begin;
  uint32_t end;
};

FUNCTION Slice slice_at(THREAD const Call& call, uint32_t column, uint32_t size) {
  const Slice slice = {column * call.parameters.slice_size,
                       least((column + 1) * call.parameters.slice_size, size)};
  return slice;
}

FUNCTION uint32_t slice_count(THREAD const Call& call, uint32_t size) {
  return (size + call.parameters.slice_size - 1) / call.parameters.slice_size;
}

// The logits at `first`, `first + kLanes` and so on, with -inf for any past the end. A thread's next run
// begins kSize * threads later.
template <uint32_t kSize>
struct Run {
  float logits[kSize];
};

FUNCTION uint32_t first_of(THREAD const Call& call, Slice slice, uint32_t run_size) {
  return slice.begin + call.index / kLanes * kLanes * run_size + call.index % kLanes;
}

template <uint32_t kSize>
FUNCTION Run<kSize> load_run(DEVICE const float* row, uint32_t first, uint32_t end) {
  DEVICE const float* from = row + first;
  Run<kSize> run;
  UNROLL for (uint32_t place = 0; place < kSize; ++place) {
    run.logits[place] = place * kLanes < end - first ? from[place * kLanes] : minus_infinity();
  }
  return run;
}

FUNCTION uint32_t end_of_run(uint32_t first, Slice slice) {
  return least(first + static_cast<uint32_t>(kRun) * kLanes, slice.end);
}

// Ignores NaN.
template <uint32_t kSize>
FUNCTION float peak_of(THREAD const Run<kSize>& run) {
  float peak = minus_infinity();
  UNROLL for (const float logit : run.logits) peak = greater(peak, logit);
  return peak;
}

// Returns how many were NaN. One sum shows whether any logit needs it, and hardly ever does one.
template <uint32_t kSize>
FUNCTION uint32_t sanitize_run(THREAD Run<kSize>& run) {
  float probe = 0;
  UNROLL for (const float logit : run.logits) probe += logit;
  if (probe <= kLargest) return 0;
  uint32_t nan_count = 0;
  UNROLL for (THREAD float& logit : run.logits) {
    nan_count += is_nan(logit) ? 1 : 0;
    logit = sanitize(logit);
  }
  return nan_count;
}

// Takes the run's first logit. A loop over this needs no unrolling to keep the run in registers.
FUNCTION float take(THREAD Run<kRun>& run) {
  const float logit = sanitize(run.logits[0]);
  UNROLL for (uint32_t place = 1; place < kRun; ++place) run.logits[place - 1] = run.logits[place];
  return logit;
}
