// What the host and the kernels both read.
//
// A logit's depth is its distance below the row's best. A rate is log2(e) over a temperature, so a token's
// weight is 2^-(depth * rate). Sums that decide a cut are integers, which add up the same in any order.

enum : uint32_t {
  kLanes = 32,
  kMostThreads = 512,
  kMostSlices = 256,
  kBinBits = 10,
  kBins = 1U << kBinBits,
  // As an integer, the best token's weight is 2^kWeightBits, and those of a whole row must fit 63 bits.
  kWeightBits = 40,
  kMostTokens = 1U << 23,
  kNoMask = 0xffffffffU,
  // kLargestNucleus of sampler/core/canvas.h.
  kMostLikely = 64,
};

// What a cut adds up, and in which order, until it reaches its goal.
enum class Cut : uint32_t { kNone, kCount, kMass, kTypical };

// What comes back: the best token, a draw from the tokens that are left, or the list of them.
enum class Ending : uint32_t { kBest, kDraw, kList };

struct Parameters {
  // The task that the grid's first row works on.
  uint32_t first_task;
  uint32_t slice_size;
  // In bytes: between tasks in the scratch, and from the start of the plans and of the results.
  uint32_t scratch_stride;
  uint32_t changes_offset;
  uint32_t masks_offset;
  uint32_t lists_offset;
  // For a canvas, whose changes are its banned tokens.
  float measure_rate;
  float draw_rate;
  uint32_t ban_count;
  // 0 for none.
  float logit_cap;
  // Tokens with at least this probability are listed. At 0 none are.
  float likely_floor;
};

// What is done to a copy of the row: a mask, and then layers of changes. With no layer there is no copy, so a
// mask always has one, which holds its bans.
struct Patching {
  // Where the bits of the allowed tokens begin among the masks, in words, or kNoMask.
  uint32_t first_mask_word;
  uint32_t first_change;
  uint32_t change_count;
  uint32_t layer_count;
};

// One task: patch a row, drop what lies below a floor, cut, drop again, and end.
struct Plan {
  // In logits, from the start of their binding.
  uint64_t row;
  uint64_t noise_key;
  // A number of tokens, or a share of the mass in units of 2^-64.
  uint64_t goal;
  uint32_t size;
  Cut cut;
  Ending ending;
  uint32_t round_cap;
  Patching patch;
  uint32_t first_listed;
  uint32_t list_capacity;
  float scan_rate;
  float cut_rate;
  float draw_rate;
  // A floor that depends on the whole row, at base + per_log_mass * ln(mass) + per_deviation * sigma.
  float base_depth;
  float per_log_mass;
  float per_deviation;
  // Fixed floors, before the cut and after it.
  float entry_depth;
  float exit_depth;
};

// A double, as the sum of two floats.
struct Precise {
  float high;
  float low;
};

// One entry of a sparse patch. Layers apply in turn, and each names a token at most once.
struct Change {
  uint32_t token;
  uint16_t layer;
  uint16_t bans;
  Precise positive_factor;
  Precise negative_factor;
  Precise shift;
};

// Aligned, so that it crosses the bus as one write.
struct alignas(16) Listed {
  uint32_t token;
  float logit;
  float unpatched;
  uint32_t padding;
};

enum class Status : uint32_t { kDone, kCapped, kEmpty, kOutOfRange };

struct Result {
  Listed chosen;
  // Integer sums over the tokens that are left, at the draw's rate: weight, and weight * depth * rate.
  uint64_t mass;
  uint64_t weighted_depth;
  uint32_t count;
  Status status;
  uint32_t nan_count;
  float best;
  // Of the whole row, at the scan's rate.
  float row_mass;
};

struct CanvasPlan {
  uint64_t row;
  // The row's uniform number, in units of 2^-64.
  uint64_t share;
  uint32_t size;
  uint32_t padding;
};

struct alignas(8) Likely {
  uint32_t token;
  float probability;
};

struct alignas(16) CanvasResult {
  uint32_t argmax;
  uint32_t drawn;
  uint32_t nan_count;
  Status status;
  float entropy;
  float confidence;
  float margin;
  float drawn_probability;
  // Above kMostLikely, the list is incomplete.
  uint32_t likely_count;
};

// The rest is the kernels' own, and the host only makes room for it.

struct Extremes {
  float best;
  uint32_t token;
  float second;
  float lowest;
};

// Sums over some logits, with depths taken from the best of them.
struct Sums {
  float mass;
  float weighted_depth;
  float draw_mass;
  float depths;
  float squares;
  uint32_t count;
  uint32_t nan_count;
};

struct Summary {
  Extremes extremes;
  Sums sums;
};

// Over tokens that are known to be left.
struct Totals {
  uint64_t mass;
  uint64_t weighted_depth;
  uint64_t count;
  uint64_t leader;
};

// A token in the bin where the cut falls.
struct alignas(8) Undecided {
  uint32_t token;
  float logit;
};

// A task's scratch. After it come an Undecided for each token, and then a patched copy of the row.
struct Workspace {
  // The low words of the bins' sums, then the high words.
  Atomic bins[2 * kBins];
  Atomic undecided_count;
  Atomic listed_count;
  // How much of the goal is left for the undecided.
  uint64_t remainder;
  Totals totals[kMostSlices];
  Summary summaries[kMostSlices];
};
