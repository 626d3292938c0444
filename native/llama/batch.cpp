#include "llama/batch.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <stdexcept>

#include "llama/errors.h"

namespace gesso::llama {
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

Batch::Batch(llama_context* context, BatchLimits limits)
    : context_(context),
      limits_(limits),
      entries_(api().llama_batch_ext_init(context), api().llama_batch_ext_free) {}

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
            "With this model, a step with outputs takes neighbouring sequences.");
  }
}

void Batch::submit(std::span<const Run> runs) {
  check(runs);
  const Api& call = api();
  llama_batch_ext* entries = entries_.get();
  call.llama_batch_ext_clear(entries);
  int32_t size = 0;
  for (const Run& run : runs) {
    const int32_t first = size;
    for (const int32_t token : run.tokens) {
      const llama_pos position = run.position + (size - first);
      require(call.llama_batch_ext_add_token(entries, run.sequence, token) >= 0,
              "A run holds an invalid token.");
      call.llama_batch_ext_set_pos(entries, size++, &position);
    }
    for (int32_t row = 0; row < run.outputs; ++row) {
      const int32_t entry =
          run.output_indices.empty() ? size - run.outputs + row : first + run.output_indices[row];
      call.llama_batch_ext_set_output_logits(entries, entry, true);
    }
  }
  forget_llama_errors();
  // For a context with no cache, llama.cpp turns a decode into an encode.
  const int32_t status = call.llama_process(context_, LLAMA_PROCESS_TYPE_DECODE, entries);
  if (status == 1) throw ContextFull();
  if (status != 0) throw_llama_error("The forward pass failed");
}

int32_t count_outputs(std::span<const Run> runs) {
  int32_t count = 0;
  for (const Run& run : runs) count += run.outputs;
  return count;
}

}  // namespace gesso::llama
