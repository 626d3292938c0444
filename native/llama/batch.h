#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "llama/llama_api.h"

namespace gesso::runtime {

// Consecutive tokens of one sequence.
struct Run {
  int32_t sequence;
  int32_t position;
  std::span<const int32_t> tokens;
  // How many of the last tokens get a row of logits.
  int32_t outputs;
  // Which tokens get those rows instead, in rising order.
  std::span<const int32_t> output_indices = {};
};

struct BatchLimits {
  int32_t tokens;
  int32_t sequences;
  int32_t outputs_per_sequence;
  // llama.cpp splits a batch of a model with recurrent state unless its runs are equally long,
  bool lockstep;
  // and, unless that model is a hybrid, their sequence ids count up by one.
  bool allows_gaps = false;
};

// Lays runs out as a llama_batch, in storage that is reused from step to step.
//
// Only the last micro-batch's logits survive a decode, and by the time that shows, the cache has moved on. So
// whatever llama.cpp would split, or abort on, is refused here beforehand.
class Batch {
 public:
  explicit Batch(BatchLimits limits);

  // Valid until the next call. Rows of logits come out in the order of the runs.
  llama_batch assemble(std::span<const Run> runs);

  [[nodiscard]] const BatchLimits& limits() const { return limits_; }

 private:
  void check(std::span<const Run> runs) const;

  BatchLimits limits_;
  std::vector<llama_token> tokens_;
  std::vector<llama_pos> positions_;
  std::vector<int32_t> sequence_counts_;
  std::vector<llama_seq_id> sequence_ids_;
  std::vector<llama_seq_id*> sequence_lists_;
  std::vector<int8_t> outputs_;
};

// The rows of logits that these runs produce.
int32_t count_outputs(std::span<const Run> runs);

}  // namespace gesso::runtime
