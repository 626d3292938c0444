#pragma once

#include <cstdint>
#include <vector>

// The gated delta rule, in F32. Each head of a sequence has a square state, and a token does this to each
// row:
//
//   row    *= exp(gate)
//   row    += beta * (value[row] - row . key) * key
//   output  = row . query / sqrt(size)
//
// No row depends on another, so a band of rows stays in the nearest cache for all the tokens of a pass.
namespace gesso::kernels {

// Head sizes are multiples of this.
constexpr int32_t kBandRows = 16;
constexpr int32_t kLargestDeltaHead = 256;

// A vector for each token of each head of each sequence. Strides are in floats.
struct HeadVectors {
  const float* data;
  int64_t head_stride;
  int64_t token_stride;
  int64_t sequence_stride;
};

// Where the states after the last tokens go. Strides are in floats.
struct Snapshots {
  // The first sequence's state after its last token. Each further snapshot is a token older.
  float* data;
  // At most one for each token.
  int32_t count;
  int64_t snapshot_stride;
  int64_t sequence_stride;
};

struct DeltaNet {
  int32_t sequences;
  int32_t tokens;
  int32_t heads;
  // Head `h` has the queries and keys of `h % key_heads`.
  int32_t key_heads;
  int32_t size;

  HeadVectors queries;
  HeadVectors keys;
  HeadVectors values;
  // One number for each head, of each token, of each sequence.
  const float* gates;
  const float* betas;
  // The heads of each sequence before its first token. They may be one of its own snapshots, but no other's.
  const float* const* states;

  Snapshots snapshots;
  // `size` numbers for each gate.
  float* output;
};

// The kernel of one instruction set.
struct DeltaNetKernels {
  const char* name;
  // Takes the bands from `first` up to `end` through all the tokens. They are counted through the heads, and
  // then through the sequences.
  void (*advance)(const DeltaNet& net, int64_t first, int64_t end);
};

extern const DeltaNetKernels kAvx2DeltaNet;
extern const DeltaNetKernels kAvx512DeltaNet;
extern const DeltaNetKernels kNeonDeltaNet;

// Those that this CPU can run, fastest first.
std::vector<const DeltaNetKernels*> supported_delta_net_kernels();

}  // namespace gesso::kernels
