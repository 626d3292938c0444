// What the host and the kernels both know. It includes nothing, since NVRTC has no standard library.

// The columns that a product takes at a time.
inline constexpr uint32_t kSlabColumns = 256;
// A product reads weights and activations in aligned chunks of this many bytes.
inline constexpr uint32_t kChunkBytes = 16;
inline constexpr uint32_t kSlabInputBytes = 2 * kSlabColumns;
inline constexpr uint32_t kLanes = 32;
// Each lane holds this many neighbouring rows of weights, and a warp eight times as many.
inline constexpr uint32_t kLaneRows = 4;
inline constexpr uint32_t kWarpRows = 8 * kLaneRows;
// A tensor core multiplies this many tokens at a time.
inline constexpr uint32_t kFragmentTokens = 8;

inline constexpr uint32_t kMostMatrices = 3;
inline constexpr uint32_t kMostExperts = 1024;
inline constexpr uint32_t kPrepareThreads = 256;

enum class Format : uint32_t { kQ4K, kQ6K, kQ5_0, kQ8_0 };

// The bytes of one row in one slab.
constexpr uint32_t slab_bytes(Format format) {
  return format == Format::kQ4K ? 144 : format == Format::kQ6K ? 210 : format == Format::kQ5_0 ? 176 : 272;
}

// The chunks that cover those bytes. Only Q4_K's are sure to start with a chunk.
constexpr uint32_t window_chunks(Format format) {
  return (slab_bytes(format) + (format == Format::kQ4K ? 0 : 2 * kChunkBytes - 3)) / kChunkBytes;
}

// The windows of one lane's rows. An odd number of chunks keeps a warp's lanes in different banks.
constexpr uint32_t lane_bytes(Format format) { return (kLaneRows * window_chunks(format) + 1) * kChunkBytes; }

// Tensor cores read activations in blocks of this many bytes, which must be aligned to it.
inline constexpr uint32_t kSwizzleBytes = 1024;

// How a block of threads shares out a tile of rows by tokens.
struct Tiling {
  // Whether four warps multiply together, as only Hopper's can.
  bool has_warpgroups;
  uint32_t row_warps;
  // Further warps, which do nothing but fetch slabs. With none, all warps take part in that.
  uint32_t fetch_warps;
  uint32_t tokens;
  // The slabs that are in shared memory, or on their way.
  uint32_t stages;
  // How many blocks the registers of a multiprocessor must suffice for.
  uint32_t resident_blocks;

  [[nodiscard]] constexpr uint32_t multipliers() const { return row_warps * kLanes; }
  [[nodiscard]] constexpr uint32_t threads() const { return multipliers() + fetch_warps * kLanes; }
  [[nodiscard]] constexpr uint32_t fetchers() const {
    return fetch_warps > 0 ? fetch_warps * kLanes : threads();
  }
  [[nodiscard]] constexpr uint32_t rows() const { return row_warps * kWarpRows; }
  [[nodiscard]] constexpr uint32_t stage_bytes(Format format) const {
    const uint32_t bytes = tokens * kSlabInputBytes + rows() / kLaneRows * lane_bytes(format);
    return (bytes + kSwizzleBytes - 1) / kSwizzleBytes * kSwizzleBytes;
  }
  [[nodiscard]] constexpr uint32_t shared_bytes(Format format) const {
    return stages * stage_bytes(format) + tokens * static_cast<uint32_t>(sizeof(uint32_t));
  }
};

// The kernels are compiled once for each of these.
struct Tilings {
  // For the few tokens that an expert has.
  Tiling narrow;
  Tiling wide;
};
inline constexpr Tilings kAmpereTilings{{false, 4, 0, 24, 2, 3}, {false, 4, 4, 64, 2, 1}};
inline constexpr Tilings kHopperTilings{{true, 4, 0, 24, 2, 3}, {true, 4, 4, 64, 3, 1}};

// Rows of activations in half precision, each filled up with zeros to whole slabs, and in the order in which
// the lanes read them. A row times its scale is the true one.
struct Inputs {
  uint8_t* halves;
  float* scales;
  uint32_t columns;

  [[nodiscard]] constexpr uint32_t slabs() const { return (columns + kSlabColumns - 1) / kSlabColumns; }
};

// Makes Inputs of the rows `values`, or of gelu(gates) * values, or of rms_norm(values) * gains.
struct Preparation {
  Inputs inputs;
  const float* values;
  const float* gates;
  const float* gains;
  // From one row of `values` or `gates` to the next.
  uint32_t stride;
  float epsilon;
};

// Up to a tiling's number of the choices that name one expert: those at order[first], and on.
struct Group {
  uint32_t expert;
  uint32_t first;
  uint32_t count;
};

// Sorts the tokens' choices by expert. A token's choices are numbered from token * experts_used.
struct Sorting {
  const int32_t* chosen;
  // From one token's experts in `chosen` to the next's.
  uint32_t stride;
  uint32_t experts_used;
  uint32_t choices;
  uint32_t experts;
  uint32_t group_size;
  // Enough for any routing. Those left over get a count of 0.
  uint32_t group_count;
  Group* groups;
  uint32_t* order;
};

// A matrix, or a stack of one for each expert, and where its products go.
struct Matrix {
  const uint8_t* weights;
  float* output;
  uint32_t rows;
  uint32_t row_bytes;
  Format format;
  // Null, or a second matrix of the same shape and format. Its rows follow on, so that the two fill whole
  // tiles.
  const uint8_t* twin_weights;
  float* twin_output;

  [[nodiscard]] constexpr uint32_t joined_rows() const { return twin_weights != nullptr ? 2 * rows : rows; }
};

// Multiplies matrices by the same inputs. Those that are not needed have no rows.
struct Multiplication {
  Matrix matrices[kMostMatrices];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array.
  Inputs inputs;
  uint32_t outputs;
  // More than 1 where all of a token's experts read the same row.
  uint32_t outputs_per_input;
  // Both are null unless there are experts.
  const Group* groups;
  const uint32_t* order;
};
