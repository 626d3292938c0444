#include "llama/batch.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <stdexcept>
#include <utility>
#include <vector>

#include "llama/errors.h"

namespace gesso::llama {
namespace {

using Coordinates = std::array<llama_pos, GGML_MROPE_SECTIONS>;

void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

bool has_valid_indices(const Run& run) {
  const std::span<const int32_t> indices = run.output_indices;
  return std::ssize(indices) == run.outputs && indices.front() >= 0 &&
         indices.back() < std::ssize(run.tokens) &&
         std::ranges::adjacent_find(indices, std::greater_equal{}) == indices.end();
}

// With M-RoPE an embedding has four coordinates, of which text uses three.
Coordinates coordinates_of(const Run& run, int32_t index) {
  const llama_pos position = run.position + index;
  Coordinates result{position, position, position, 0};
  if (run.coordinates.empty()) return result;
  std::ranges::transform(run.coordinates.subspan(index * result.size(), result.size()), result.begin(),
                         [&](int32_t given) { return given < 0 ? ~given : run.position + given; });
  return result;
}

}  // namespace

Batch::Batch(llama_context* context, BatchLimits limits)
    : context_(context),
      limits_(limits),
      entries_(api().llama_batch_ext_init(context), api().llama_batch_ext_free) {}

void Batch::check(std::span<const Run> runs) const {
  require(!runs.empty(), "A step needs at least one run.");
  require(count_outputs(runs) <= limits_.outputs,
          "The step asks for more rows of logits than the context has.");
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
    require(run.coordinates.empty() || std::ssize(run.coordinates) == length * GGML_MROPE_SECTIONS,
            "A run has four coordinates for each cell, or none.");
    require(!run.bidirectional || runs.size() == 1,
            "A run whose tokens see each other is alone in its step.");
    if (index == 0) continue;
    const Run& previous = runs[index - 1];
    require(run.sequence > previous.sequence, "Runs must be in rising order of sequence, one for each.");
    require(!lockstep || length == std::ssize(previous.tokens),
            "With recurrent state, a step with outputs takes equally long runs.");
    require(!lockstep || limits_.allows_gaps || run.sequence == previous.sequence + 1,
            "With this model, a step with outputs takes neighbouring sequences.");
  }
}

void Batch::add(const Run& run) {
  const Api& call = api();
  llama_batch_ext* entries = entries_.get();
  const size_t width = run.embeddings.size() / run.tokens.size();
  const auto attach =
      limits_.takes_states ? call.llama_batch_ext_set_embd_state : call.llama_batch_ext_set_embd_token;
  int32_t entry = 0;
  for (int32_t index = 0; index < std::ssize(run.tokens); ++index) {
    const llama_embd row{.data = run.embeddings.data() + index * width, .n_rows = 1, .n_embd = width};
    const bool is_token = run.tokens[index] != kNoToken;
    entry = is_token ? call.llama_batch_ext_add_token(entries, run.sequence, run.tokens[index])
                     : call.llama_batch_ext_add_embd(entries, run.sequence, row);
    require(entry >= 0, is_token ? "A run holds an invalid token." : "A run's rows have the wrong width.");
    require(!is_token || width == 0 || attach(entries, entry, row), "A run's rows have the wrong width.");
    call.llama_batch_ext_set_pos(entries, entry, coordinates_of(run, index).data());
  }
  const int32_t end = entry + 1;
  const int32_t first = end - static_cast<int32_t>(run.tokens.size());
  for (int32_t row = 0; row < run.outputs; ++row) {
    call.llama_batch_ext_set_output_logits(
        entries, run.output_indices.empty() ? end - run.outputs + row : first + run.output_indices[row],
        true);
  }
}

void Batch::process(llama_process_type type) {
  forget_llama_errors();
  const int32_t status = api().llama_process(context_, type, entries_.get());
  if (status == 1) throw ContextFull();
  if (status != 0) throw_llama_error("The forward pass failed");
}

void Batch::submit(std::span<const Run> runs) {
  check(runs);
  api().llama_batch_ext_clear(entries_.get());
  for (const Run& run : runs) add(run);
  // A context that is bidirectional throughout has no such runs, and so keeps its setting.
  if (const bool wanted = runs.front().bidirectional; std::exchange(is_bidirectional_, wanted) != wanted) {
    api().llama_set_causal_attn(context_, !wanted);
  }
  // For a context with no cache, llama.cpp turns a decode into an encode.
  process(LLAMA_PROCESS_TYPE_DECODE);
}

void Batch::encode(std::span<const float> embeddings, int32_t count) {
  require(count > 0 && count <= limits_.tokens, "The step holds no rows, or more than the batch size.");
  const std::vector<int32_t> tokens(count, kNoToken);
  api().llama_batch_ext_clear(entries_.get());
  // The encoder has no use for positions, but they are checked against the cache all the same.
  add({.sequence = 0,
       .position = api().llama_memory_seq_pos_max(api().llama_get_memory(context_), 0) + 1,
       .tokens = tokens,
       .outputs = count,
       .embeddings = embeddings});
  process(LLAMA_PROCESS_TYPE_ENCODE);
}

int32_t count_outputs(std::span<const Run> runs) {
  int32_t count = 0;
  for (const Run& run : runs) count += run.outputs;
  return count;
}

}  // namespace gesso::llama
