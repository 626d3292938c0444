// A block multiplies a tile of rows by a tile of tokens. Slabs of both stream through shared memory, the
// weights still quantised. Each lane unpacks its own weights into the registers that the tensor cores read.
//
// A sum does not care in which order it takes the columns. So a lane takes whole runs, each with one scale,
// and it is the activations that have been shuffled to match.

// What one block multiplies.
struct Tile {
  // The chunk in which the first row starts, and how far into it.
  const uint8_t* weights;
  uint32_t skew;
  uint32_t row_bytes;
  // Rows from this one on are the twin's, and lie `twin_gap` bytes from where they otherwise would.
  uint32_t twin_row;
  int64_t twin_gap;
  // These count only what exists, so they may fall short of the tiling's.
  uint32_t rows;
  uint32_t tokens;
  // The row of `inputs` for each token.
  const uint32_t* input_rows;
  Inputs inputs;
};

// Lanes come in fours, which hold the same rows. This is the first of those in the tile.
FUNCTION uint32_t first_lane_row() { return thread_index() / 4 * kLaneRows; }

// For each pair of a lane's rows, what multiply_fragment() gives for each eight tokens.
template <Tiling kTiling>
using Sums = float[kLaneRows / 2][kTiling.tokens / 2];

// A stage starts with activations, in four bands of eight chunks a token. Each token's chunks are swizzled,
// so that the same chunk of eight tokens lies in different banks.
template <Tiling kTiling>
FUNCTION uint32_t input_offset(uint32_t token, uint32_t chunk) {
  return ((chunk / 8 * kTiling.tokens + token) * 8 + (chunk ^ token) % 8) * kChunkBytes;
}

// Each warp that fetches takes a few tokens, and each of its lanes one chunk of those. Working out their
// addresses anew for each slab would cost a twentieth of the time.
template <Tiling kTiling>
class InputFetcher {
 public:
  METHOD InputFetcher(const Tile& tile, uint32_t fetcher)
      : warp_(fetcher / kLanes % kWarps), chunk_(fetcher % kLanes) {
    UNROLL for (uint32_t at = 0; at < kTokens; ++at) {
      rows_[at] =
          tile.input_rows[min(warp_ + at * kWarps, tile.tokens - 1)] * tile.inputs.slabs() * kSlabInputBytes;
    }
  }

  METHOD void fetch(const Tile& tile, uint32_t slab, uint8_t* stage) const {
    const uint8_t* first_row = tile.inputs.halves + slab * kSlabInputBytes + chunk_ * kChunkBytes;
    UNROLL for (uint32_t at = 0; at < kTokens; ++at) {
      const uint32_t token = warp_ + at * kWarps;
      uint8_t* fragment = stage + at * kWarps / kFragmentTokens * kSwizzleBytes;
      if (token < tile.tokens)
        start_copy(fragment + input_offset<kTiling>(token % kFragmentTokens, chunk_), first_row + rows_[at]);
    }
  }

 private:
  static constexpr uint32_t kWarps = kTiling.fetchers() / kLanes;
  static constexpr uint32_t kTokens = kTiling.tokens / kWarps;
  static_assert(kFragmentTokens % kWarps == 0);

  uint32_t warp_;
  uint32_t chunk_;
  uint32_t rows_[kTokens];
};

template <Tiling kTiling, Format kFormat>
FUNCTION void fetch_weights(const Tile& tile, uint32_t fetcher, uint32_t slab, uint8_t* windows) {
  constexpr uint32_t kChunks = window_chunks(kFormat);
  const uint32_t passed = slab * slab_bytes(kFormat);
  const uint32_t bytes = min(slab_bytes(kFormat), tile.row_bytes - passed);
  ROLLED for (uint32_t at = fetcher; at < tile.rows / kLaneRows * kChunks; at += kTiling.fetchers()) {
    const uint32_t holder = at / kChunks;
    const uint32_t offset = at % kChunks * kChunkBytes;
    const uint8_t* weights = tile.weights + (holder * kLaneRows >= tile.twin_row ? tile.twin_gap : 0);
    UNROLL for (uint32_t row = 0; row < kLaneRows; ++row) {
      const uint32_t start = tile.skew + (holder * kLaneRows + row) * tile.row_bytes + passed;
      const uint32_t from = start / kChunkBytes * kChunkBytes + offset;
      if (kFormat == Format::kQ4K || from < start + bytes) {
        start_copy(windows + holder * lane_bytes(kFormat) + row * kChunks * kChunkBytes + offset,
                   weights + from);
      }
    }
  }
}

// A lane's run of one of its rows, in half precision.
using Unpacked = uint32_t[kRunColumns / 2];

template <Tiling kTiling, Format kFormat>
FUNCTION void unpack_row(const Tile& tile, uint32_t slab, uint32_t turn, const uint8_t* stage, uint32_t row,
                         Unpacked& weights) {
  const uint32_t first_row = first_lane_row();
  const uint32_t run_index = thread_index() % 4 * 2 + turn;
  const uint8_t* window = stage + kTiling.tokens * kSlabInputBytes +
                          first_row / kLaneRows * lane_bytes(kFormat) +
                          row * window_chunks(kFormat) * kChunkBytes;
  const uint32_t start = tile.skew + (first_row + row) * tile.row_bytes + slab * slab_bytes(kFormat);
  Run run = Blocks<kFormat>::read(window, start % kChunkBytes, run_index);
  // Past the row's end lies rubbish, whose scale could be a NaN.
  constexpr bool kFillsSlabs = kFormat == Format::kQ4K || kFormat == Format::kQ6K;
  if (!kFillsSlabs && slab * kSlabColumns + run_index * kRunColumns >= tile.inputs.columns) run.scales = 0;
  unpack(run, Blocks<kFormat>::kZero, weights);
}

// Rows and tokens that do not exist are multiplied as whatever lies there, which spoils only their own sums.
template <Tiling kTiling, Format kFormat>
FUNCTION void multiply_by_warp(const Tile& tile, uint32_t slab, uint32_t turn, const uint8_t* stage,
                               Sums<kTiling>& sums) {
  Unpacked weights[kLaneRows];
  UNROLL for (uint32_t row = 0; row < kLaneRows; ++row) {
    unpack_row<kTiling, kFormat>(tile, slab, turn, stage, row, weights[row]);
  }
  const uint32_t lane = thread_index() % kLanes;
  UNROLL for (uint32_t first = 0; first < kRunColumns / 2; first += 4) {
    const uint8_t* inputs = stage + input_offset<kTiling>(lane % 8, 16 * turn + first + lane / 8);
    UNROLL for (uint32_t fragment = 0; fragment < kTiling.tokens / kFragmentTokens; ++fragment) {
      uint32_t token[4];
      load_fragments(inputs + fragment * kSwizzleBytes, token);
      UNROLL for (uint32_t word = 0; word < 4; word += 2) {
        UNROLL for (uint32_t row = 0; row < kLaneRows; row += 2) {
          multiply_fragment(weights[row] + first + word, weights[row + 1] + first + word, token + word,
                            sums[row / 2] + 4 * fragment);
        }
      }
    }
  }
}

// Both turns of the same. The tensor cores work on one pair of rows while the next is unpacked.
template <Tiling kTiling, Format kFormat>
FUNCTION void multiply_by_warpgroup(const Tile& tile, uint32_t slab, const uint8_t* stage,
                                    Sums<kTiling>& sums) {
  UNROLL for (uint32_t batch = 0; batch < 4; ++batch) {
    const uint32_t turn = batch / 2;
    const uint32_t pair = batch % 2;
    // That frees the registers of the batch before the last.
    if (turn > 0) await_fragments<1>();
    Unpacked weights[2];
    UNROLL for (uint32_t row = 0; row < 2; ++row) {
      unpack_row<kTiling, kFormat>(tile, slab, turn, stage, 2 * pair + row, weights[row]);
      UNROLL for (uint32_t& word : weights[row]) pin(word);
    }
    begin_fragments();
    UNROLL for (uint32_t word = 0; word < kRunColumns / 2; word += 2) {
      start_fragments<kTiling.tokens>(weights[0] + word, weights[1] + word, stage,
                                      input_offset<kTiling>(0, 16 * turn + word), sums[pair]);
    }
    end_fragments();
  }
  await_fragments<0>();
  UNROLL for (auto& pair : sums) { UNROLL for (float& sum : pair) pin(sum); }
}

// Each round starts to fetch one slab, and multiplies an earlier one.
template <Tiling kTiling, Format kFormat>
FUNCTION void accumulate(const Tile& tile, bool multiplies, Sums<kTiling>& sums) {
  constexpr uint32_t kAhead = kTiling.stages - 1;
  const auto stage_of = [](uint32_t slab) {
    return shared_memory() + slab % kTiling.stages * kTiling.stage_bytes(kFormat);
  };
  const bool fetches = kTiling.fetch_warps == 0 || !multiplies;
  const uint32_t fetcher = thread_index() - (kTiling.threads() - kTiling.fetchers());
  const InputFetcher<kTiling> inputs(tile, fetcher);
  ROLLED for (uint32_t next = 0; next < tile.inputs.slabs() + kAhead; ++next) {
    if (fetches) {
      if (next < tile.inputs.slabs()) {
        fetch_weights<kTiling, kFormat>(tile, fetcher, next,
                                        stage_of(next) + kTiling.tokens * kSlabInputBytes);
        inputs.fetch(tile, next, stage_of(next));
      }
      end_batch_of_copies();
    }
    if (multiplies && next >= kAhead) {
      const uint32_t slab = next - kAhead;
      if constexpr (kTiling.has_warpgroups) {
        multiply_by_warpgroup<kTiling, kFormat>(tile, slab, stage_of(slab), sums);
      } else {
        ROLLED for (uint32_t turn = 0; turn < 2; ++turn) {
          multiply_by_warp<kTiling, kFormat>(tile, slab, turn, stage_of(slab), sums);
        }
      }
    }
    if (fetches) await_copies<kAhead - 1>();
    barrier();
  }
}

FUNCTION uint64_t address_of(const uint8_t* bytes) { return reinterpret_cast<uint64_t>(bytes); }

// Neighbouring blocks share what is larger, so that it comes from the cache: the weights of a plain matrix,
// or the tokens of an expert.
template <Tiling kTiling>
FUNCTION void multiply(const Multiplication& job) {
  const bool has_experts = job.groups != nullptr;
  const uint32_t first_token = block_x() * kTiling.tokens;
  const Group group = has_experts ? job.groups[block_y()]
                                  : Group{0, first_token, min(kTiling.tokens, job.outputs - first_token)};
  if (group.count == 0) return;
  const auto output_of = [&](uint32_t token) {
    return has_experts ? job.order[group.first + token] : group.first + token;
  };

  uint32_t first_row = (has_experts ? block_x() : block_y()) * kTiling.rows();
  Matrix matrix = job.matrices[0];
  UNROLL for (uint32_t next = 1; next < kMostMatrices; ++next) {
    if (first_row < matrix.joined_rows()) break;
    first_row -= (matrix.joined_rows() + kTiling.rows() - 1) / kTiling.rows() * kTiling.rows();
    matrix = job.matrices[next];
  }

  // NVRTC cannot refer to a template's argument at run time, only to a copy.
  constexpr Tiling kCopy = kTiling;
  auto* input_rows =
      reinterpret_cast<uint32_t*>(shared_memory() + kCopy.stages * kCopy.stage_bytes(matrix.format));
  static_assert(kTiling.tokens <= kTiling.threads());
  if (thread_index() < group.count)
    input_rows[thread_index()] = output_of(thread_index()) / job.outputs_per_input;
  barrier();

  const uint64_t start = (static_cast<uint64_t>(group.expert) * matrix.rows + first_row) * matrix.row_bytes;
  const Tile tile{matrix.weights + start / kChunkBytes * kChunkBytes,
                  static_cast<uint32_t>(start % kChunkBytes),
                  matrix.row_bytes,
                  matrix.rows - min(first_row, matrix.rows),
                  static_cast<int64_t>(address_of(matrix.twin_weights) - address_of(matrix.weights) -
                                       static_cast<uint64_t>(matrix.rows) * matrix.row_bytes),
                  min(kTiling.rows(), matrix.joined_rows() - first_row),
                  group.count,
                  input_rows,
                  job.inputs};
  // Asking one lane shows the compiler that a warp does not diverge.
  const bool multiplies = kTiling.fetch_warps == 0 || of_first_lane(thread_index()) < kTiling.multipliers();
  Sums<kTiling> sums = {};
  switch (matrix.format) {
    case Format::kQ4K:
      accumulate<kTiling, Format::kQ4K>(tile, multiplies, sums);
      break;
    case Format::kQ6K:
      accumulate<kTiling, Format::kQ6K>(tile, multiplies, sums);
      break;
    case Format::kQ5_0:
      accumulate<kTiling, Format::kQ5_0>(tile, multiplies, sums);
      break;
    case Format::kQ8_0:
      accumulate<kTiling, Format::kQ8_0>(tile, multiplies, sums);
      break;
  }

  if (!multiplies || first_lane_row() >= tile.rows) return;
  const uint32_t own_row = first_row + first_lane_row();
  float* output =
      own_row < matrix.rows ? matrix.output + own_row : matrix.twin_output + (own_row - matrix.rows);
  // Everything is read before anything is written, so that no read waits for the one before it.
  constexpr uint32_t kLaneTokens = kTiling.tokens / 4;
  const auto token_at = [](uint32_t at) {
    return at / 2 * kFragmentTokens + thread_index() % 4 * 2 + at % 2;
  };
  float scales[kLaneTokens];
  uint32_t outputs[kLaneTokens];
  UNROLL for (uint32_t at = 0; at < kLaneTokens; ++at) {
    const uint32_t token = min(token_at(at), tile.tokens - 1);
    scales[at] = job.inputs.scales[input_rows[token]];
    outputs[at] = output_of(token);
  }
  UNROLL for (uint32_t at = 0; at < kLaneTokens; ++at) {
    Floats products;
    UNROLL for (uint32_t row = 0; row < kLaneRows; ++row) {
      products.values[row] = sums[row / 2][at / 2 * 4 + row % 2 * 2 + at % 2] * scales[at];
    }
    if (token_at(at) < tile.tokens)
      *reinterpret_cast<Floats*>(output + static_cast<uint64_t>(outputs[at]) * matrix.rows) = products;
  }
}
