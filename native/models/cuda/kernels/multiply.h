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
  // These count only what exists, so they may fall short of the tiling's.
  uint32_t rows;
  uint32_t tokens;
  // The row of `inputs` for each token.
  const uint32_t* input_rows;
  Inputs inputs;
};

// A thread's place in its block.
template <Tiling kTiling>
struct Place {
  // Lanes come in fours, which hold the same rows, and give the same token of each fragment.
  uint32_t four = thread_index() % kLanes / 4;
  uint32_t lane_in_four = thread_index() % 4;
  uint32_t first_row = thread_index() / 4 * kLaneRows % kTiling.rows();
  uint32_t column_warp = thread_index() / (kTiling.row_warps * kLanes);
};

// For each of a lane's rows, two tokens of each fragment.
template <Tiling kTiling>
using Sums = float[kTiling.fragments][kLaneRows][2];

// Odd tokens have their chunks swapped about, so that two tokens can be read at once from different banks.
FUNCTION uint32_t input_offset(uint32_t token, uint32_t chunk) {
  return token * kSlabInputBytes + (chunk ^ token % 2 * 4) * kChunkBytes;
}

template <Tiling kTiling>
FUNCTION void fetch_inputs(const Tile& tile, uint32_t slab, uint8_t* stage) {
  const uint32_t chunk = thread_index() % kLanes;
  const uint8_t* first_row = tile.inputs.halves + slab * kSlabInputBytes + chunk * kChunkBytes;
  const uint32_t row_bytes = tile.inputs.slabs() * kSlabInputBytes;
  UNROLL for (uint32_t first = 0; first < kTiling.tokens(); first += kTiling.threads() / kLanes) {
    const uint32_t token = first + thread_index() / kLanes;
    if (token < tile.tokens) {
      start_copy(stage + input_offset(token, chunk),
                 first_row + static_cast<uint64_t>(tile.input_rows[token]) * row_bytes);
    }
  }
}

template <Tiling kTiling, Format kFormat>
FUNCTION void fetch_weights(const Tile& tile, uint32_t slab, uint8_t* windows) {
  constexpr uint32_t kChunks = window_chunks(kFormat);
  const uint32_t passed = slab * slab_bytes(kFormat);
  const uint32_t bytes = min(slab_bytes(kFormat), tile.row_bytes - passed);
  ROLLED for (uint32_t at = thread_index(); at < tile.rows / kLaneRows * kChunks; at += kTiling.threads()) {
    const uint32_t holder = at / kChunks;
    const uint32_t offset = at % kChunks * kChunkBytes;
    UNROLL for (uint32_t row = 0; row < kLaneRows; ++row) {
      const uint32_t start = tile.skew + (holder * kLaneRows + row) * tile.row_bytes + passed;
      const uint32_t from = start / kChunkBytes * kChunkBytes + offset;
      if (kFormat == Format::kQ4K || from < start + bytes) {
        start_copy(windows + holder * lane_bytes(kFormat) + row * kChunks * kChunkBytes + offset,
                   tile.weights + from);
      }
    }
  }
}

// Rows and tokens that do not exist are multiplied as whatever lies there, which spoils only their own sums.
template <Tiling kTiling, Format kFormat>
FUNCTION void multiply_run(const Tile& tile, uint32_t slab, uint32_t run_index, const uint8_t* stage,
                           Sums<kTiling>& sums) {
  const Place<kTiling> place{};
  const uint8_t* windows =
      stage + kTiling.tokens() * kSlabInputBytes + place.first_row / kLaneRows * lane_bytes(kFormat);
  uint32_t weights[kLaneRows][kRunColumns / 2];
  UNROLL for (uint32_t row = 0; row < kLaneRows; ++row) {
    const uint32_t start = tile.skew + (place.first_row + row) * tile.row_bytes + slab * slab_bytes(kFormat);
    Run run = Blocks<kFormat>::read(windows + row * window_chunks(kFormat) * kChunkBytes, start % kChunkBytes,
                                    run_index);
    // Past the row's end lies rubbish, whose scale could be a NaN.
    if (slab * kSlabColumns + run_index * kRunColumns >= tile.inputs.columns) run.scales = 0;
    unpack(run, Blocks<kFormat>::kZero, weights[row]);
  }

  UNROLL for (uint32_t first = 0; first < kTiling.fragments; first += kTiling.fragments_at_once) {
    if (first > 0 && first * kFragmentTokens >= tile.tokens) break;
    UNROLL for (uint32_t part = 0; part < 4; ++part) {
      const uint8_t* inputs = stage + input_offset(place.four, chunk_in_slab(run_index, part));
      UNROLL for (uint32_t fragment = first; fragment < first + kTiling.fragments_at_once; ++fragment) {
        const Chunk token =
            *reinterpret_cast<const Chunk*>(inputs + fragment * kFragmentTokens * kSlabInputBytes);
        UNROLL for (uint32_t word = 0; word < 4; word += 2) {
          UNROLL for (uint32_t row = 0; row < kLaneRows; row += 2) {
            multiply_fragment(weights[row] + 4 * part + word, weights[row + 1] + 4 * part + word,
                              token.words + word, sums[fragment][row], sums[fragment][row + 1]);
          }
        }
      }
    }
  }
}

template <Tiling kTiling, Format kFormat>
FUNCTION void accumulate(const Tile& tile, uint8_t* stages, Sums<kTiling>& sums) {
  constexpr uint32_t kAhead = kTiling.stages - 1;
  const auto stage_of = [&](uint32_t slab) {
    return stages + slab % kTiling.stages * kTiling.stage_bytes(kFormat);
  };
  const Place<kTiling> place{};
  ROLLED for (uint32_t next = 0; next < tile.inputs.slabs() + kAhead; ++next) {
    if (next < tile.inputs.slabs()) {
      fetch_weights<kTiling, kFormat>(tile, next, stage_of(next) + kTiling.tokens() * kSlabInputBytes);
      fetch_inputs<kTiling>(tile, next, stage_of(next));
    }
    end_batch_of_copies();
    if (next + 1 <= kAhead) continue;
    await_copies<kAhead>();
    barrier();
    ROLLED for (uint32_t turn = place.column_warp; turn < 2; turn += kTiling.column_warps) {
      multiply_run<kTiling, kFormat>(tile, next - kAhead, 2 * place.lane_in_four + turn,
                                     stage_of(next - kAhead), sums);
    }
    barrier();
  }
}

// Hands the second set of warps' sums to the first.
template <Tiling kTiling>
FUNCTION void gather_sums(uint8_t* stages, Sums<kTiling>& sums) {
  constexpr uint32_t kThreads = kTiling.row_warps * kLanes;
  static_assert(kThreads * sizeof sums <= kTiling.stages * kTiling.stage_bytes(Format::kQ4K));
  const bool gives = thread_index() >= kThreads;
  float* slots = reinterpret_cast<float*>(stages) + thread_index() % kThreads;
  const auto for_each_sum = [&](auto visit) {
    UNROLL for (uint32_t at = 0; at < sizeof sums / sizeof(float); ++at) {
      visit(sums[at / 2 / kLaneRows][at / 2 % kLaneRows][at % 2], slots[at * kThreads]);
    }
  };
  if (gives) for_each_sum([](float& sum, float& slot) { slot = sum; });
  barrier();
  if (!gives) for_each_sum([](float& sum, float& slot) { sum += slot; });
}

// Neighbouring blocks share what is larger, so that it comes from the cache: the weights of a plain matrix,
// or the tokens of an expert.
template <Tiling kTiling>
FUNCTION void multiply(const Multiplication& job) {
  const bool has_experts = job.groups != nullptr;
  const uint32_t first_token = block_x() * kTiling.tokens();
  const Group group = has_experts ? job.groups[block_y()]
                                  : Group{0, first_token, min(kTiling.tokens(), job.outputs - first_token)};
  if (group.count == 0) return;
  const auto output_of = [&](uint32_t token) {
    return has_experts ? job.order[group.first + token] : group.first + token;
  };

  uint32_t first_row = (has_experts ? block_x() : block_y()) * kTiling.rows();
  Matrix matrix = job.matrices[0];
  UNROLL for (uint32_t next = 1; next < kMostMatrices; ++next) {
    if (first_row < matrix.rows) break;
    first_row -= (matrix.rows + kTiling.rows() - 1) / kTiling.rows() * kTiling.rows();
    matrix = job.matrices[next];
  }

  auto* input_rows = reinterpret_cast<uint32_t*>(shared_memory());
  static_assert(kTiling.tokens() <= kTiling.threads());
  if (thread_index() < group.count)
    input_rows[thread_index()] = output_of(thread_index()) / job.outputs_per_input;
  barrier();

  const uint64_t start = (static_cast<uint64_t>(group.expert) * matrix.rows + first_row) * matrix.row_bytes;
  const Tile tile{matrix.weights + start / kChunkBytes * kChunkBytes,
                  static_cast<uint32_t>(start % kChunkBytes),
                  matrix.row_bytes,
                  min(kTiling.rows(), matrix.rows - first_row),
                  group.count,
                  input_rows,
                  job.inputs};
  auto* stages = reinterpret_cast<uint8_t*>(input_rows + kTiling.tokens());
  Sums<kTiling> sums = {};
  switch (matrix.format) {
    case Format::kQ4K:
      accumulate<kTiling, Format::kQ4K>(tile, stages, sums);
      break;
    case Format::kQ6K:
      accumulate<kTiling, Format::kQ6K>(tile, stages, sums);
      break;
    case Format::kQ5_0:
      accumulate<kTiling, Format::kQ5_0>(tile, stages, sums);
      break;
    case Format::kQ8_0:
      accumulate<kTiling, Format::kQ8_0>(tile, stages, sums);
      break;
  }
  if constexpr (kTiling.column_warps == 2) gather_sums<kTiling>(stages, sums);

  const Place<kTiling> place{};
  if (place.column_warp != 0 || place.first_row >= tile.rows) return;
  float* output = matrix.output + first_row + place.first_row;
  UNROLL for (uint32_t at = 0; at < 2 * kTiling.fragments; ++at) {
    const uint32_t token = at / 2 * kFragmentTokens + 2 * place.lane_in_four + at % 2;
    if (token >= tile.tokens) continue;
    const float scale = job.inputs.scales[input_rows[token]];
    Floats products;
    UNROLL for (uint32_t row = 0; row < kLaneRows; ++row) products.values[row] =
        sums[at / 2][row][at % 2] * scale;
    *reinterpret_cast<Floats*>(output + static_cast<uint64_t>(output_of(token)) * matrix.rows) = products;
  }
}
