#include "llama/batch.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <stdexcept>

namespace gesso::runtime {
namespace {

void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

bool has_valid_indices(const Run& run) {
  const std::span<const int32_t> indices = run.output_indices;
  return std::ssize(indices) == run.outputs && indices.front() >= 0 &&
         indices.back() < std::ssize(run.tokens) &&
         std::ranges::adjacent_find(indices, std::greater_equal{}) == indices.end();
}

}  // namespace

Batch::Batch(BatchLimits limits)
    : limits_(limits),
      tokens_(limits.tokens),
      positions_(limits.tokens),
      sequence_counts_(limits.tokens, 1),
      sequence_ids_(limits.sequences),
      sequence_lists_(limits.tokens),
      outputs_(limits.tokens) {
  std::iota(sequence_ids_.begin(), sequence_ids_.end(), 0);
}

void Batch::check(std::span<const Run> runs) const {
  require(!runs.empty(), "A step needs at least one run.");
  const bool lockstep = limits_.lockstep && count_outputs(runs) > 0;
  int64_t total = 0;
  for (size_t index = 0; index < runs.size(); ++index) {
    const Run& run = runs[index];
    const int64_t length = std::ssize(run.tokens);
    total += length;
    require(length > 0, "A run needs at least one token.");
    require(total <= limits_.tokens, "The step holds more tokens than the batch size.");
    require(run.sequence >= 0 && run.sequence < limits_.sequences, "The context has no such sequence.");
    require(run.outputs >= 0 && run.outputs <= std::min<int64_t>(length, limits_.outputs_per_sequence),
            "A run asks for more rows of logits than it has tokens, or than the context allows.");
    require(run.output_indices.empty() || has_valid_indices(run),
            "A run's rows of logits must be its own tokens, in rising order.");
    if (index == 0) continue;
    const Run& previous = runs[index - 1];
    require(run.sequence > previous.sequence, "Runs must be in rising order of sequence, one for each.");
    require(!lockstep || length == std::ssize(previous.tokens),
            "With recurrent state, a step with outputs takes equally long runs.");
    require(!lockstep || limits_.allows_gaps || run.sequence == previous.sequence + 1,
            "With recurrent state alone, a step with outputs takes neighbouring sequences.");
  }
}

llama_batch Batch::assemble(std::span<const Run> runs) {
  check(runs);
  int32_t size = 0;
  for (const Run& run : runs) {
    const auto length = static_cast<int32_t>(run.tokens.size());
    for (int32_t index = 0; index < length; ++index, ++size) {
      tokens_[size] = run.tokens[index];
      positions_[size] = run.position + index;
      sequence_lists_[size] = &sequence_ids_[run.sequence];
      outputs_[size] = static_cast<int8_t>(run.output_indices.empty() && index >= length - run.outputs);
    }
    for (const int32_t index : run.output_indices) outputs_[size - length + index] = 1;
  }
  return {.n_tokens = size,
          .token = tokens_.data(),
          .embd = nullptr,
          .pos = positions_.data(),
          .n_seq_id = sequence_counts_.data(),
          .seq_id = sequence_lists_.data(),
          .logits = outputs_.data()};
}

int32_t count_outputs(std::span<const Run> runs) {
  int32_t count = 0;
  for (const Run& run : runs) count += run.outputs;
  return count;
}

}  // namespace gesso::runtime
