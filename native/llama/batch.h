#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "llama/api.h"

namespace gesso::llama {

// In place of a token, where the model takes only an embedding.
constexpr int32_t kNoToken = -1;

// Consecutive tokens of one sequence.
struct Run {
  int32_t sequence;
  int32_t position;
  std::span<const int32_t> tokens;
  // How many of the last tokens get a row of logits.
  int32_t outputs;
  // Which tokens get those rows instead, in rising order.
  std::span<const int32_t> output_indices = {};
  // Nothing, or a row for each token.
  std::span<const float> embeddings = {};
  // Nothing, or four for each cell of a picture. Each is an offset from `position`, or else the complement
  // (~) of an absolute value.
  std::span<const int32_t> coordinates = {};
  // Whether its tokens see each other.
  bool bidirectional = false;
};

struct BatchLimits {
  int32_t tokens;
  int32_t sequences;
  int32_t outputs_per_sequence;
  // Of all sequences together.
  int32_t outputs;
  // llama.cpp splits a batch of a model with recurrent state unless its runs are equally long,
  bool lockstep = false;
  // and, except in most hybrids, their sequence ids count up by one.
  bool allows_gaps = false;
  // A context for multi-token prediction takes a token's row as a hidden state, through an input of its own.
  bool takes_states = false;
};

// The cache has no room for a step, which has changed nothing.
struct ContextFull : std::runtime_error {
  ContextFull() : std::runtime_error("The context is full.") {}
};

// Gives runs to a context, as one micro-batch.
//
// Only the last micro-batch's logits survive a decode, and by the time that shows, the cache has moved on. So
// whatever llama.cpp would split, or abort on, is refused here beforehand.
class Batch {
 public:
  // The context outlives the batch.
  Batch(llama_context* context, BatchLimits limits);

  // Starts the forward pass, whose rows come out in the order of the runs. Throws ContextFull.
  void submit(std::span<const Run> runs);

  // Starts the model's encoder on `count` rows, which leaves the cache as it is.
  void encode(std::span<const float> embeddings, int32_t count);

  [[nodiscard]] const BatchLimits& limits() const { return limits_; }

 private:
  void check(std::span<const Run> runs) const;
  void add(const Run& run);
  void process(llama_process_type type);

  llama_context* context_;
  BatchLimits limits_;
  Owned<llama_batch_ext> entries_;
  // Whether the last step's run was.
  bool is_bidirectional_ = false;
};

// The rows of logits that these runs produce.
int32_t count_outputs(std::span<const Run> runs);

}  // namespace gesso::llama
