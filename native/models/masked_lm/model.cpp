#include "models/masked_lm/model.h"

#include <algorithm>
#include <stdexcept>

namespace gesso::models::masked_lm {
namespace {

GgufFile checked_file(const std::string& path) {
  GgufFile file(path);
  if (file.text("general.architecture") == "bert" && file.has("gesso.masked_lm.output.bias")) return file;
  throw std::runtime_error(
      "it is not a BERT with the head that predicts tokens. Import the model from its safetensors");
}

int32_t checked_threads(int32_t threads) {
  if (threads >= 1) return threads;
  throw std::invalid_argument("A model needs at least one thread.");
}

int32_t length_of(const GgufFile& file) { return static_cast<int32_t>(file.number("bert.context_length")); }

llama_context_params context_params(int32_t length) {
  llama_context_params params = api().llama_context_default_params();
  params.n_ctx = params.n_batch = params.n_ubatch = length;
  params.embeddings = true;
  params.pooling_type = LLAMA_POOLING_TYPE_NONE;
  return params;
}

}  // namespace

Model::Model(const std::string& path, int32_t gpu_layers, int32_t threads)
    : Model(path, checked_file(path), gpu_layers, threads) {}

Model::Model(const std::string& path, const GgufFile& file, int32_t gpu_layers, int32_t threads)
    : threads_(checked_threads(threads)),
      encoder_(path, {.gpu_layers = gpu_layers, .on_progress = nullptr}),
      head_(file, encoder_.vocabulary_size(), threads),
      context_(encoder_.open_context(context_params(length_of(file)), threads, std::nullopt)),
      batch_(context_.get(), {.tokens = length_of(file),
                              .sequences = 1,
                              .outputs_per_sequence = length_of(file),
                              .outputs = length_of(file)}) {}

void Model::forward(std::span<const int32_t> tokens, std::span<const int32_t> positions) {
  rows_.clear();
  check(tokens, positions);
  // An encoder gives every token's hidden state, whichever are asked for.
  const llama::Run run{
      .sequence = 0, .position = 0, .tokens = tokens, .outputs = static_cast<int32_t>(tokens.size())};
  batch_.submit({&run, 1});

  const float* all_states = api().llama_get_embeddings(context_.get());
  std::vector<float> states;
  for (const int32_t position : positions) {
    const float* state = all_states + (static_cast<size_t>(position) * head_.width());
    states.insert(states.end(), state, state + head_.width());
  }
  const float* row = head_.predict(states);
  for (size_t index = 0; index < positions.size(); ++index, row += vocabulary_size()) {
    rows_.push_back({.data = row, .size = vocabulary_size(), .format = sampler::Format::kF32});
  }
}

void Model::check(std::span<const int32_t> tokens, std::span<const int32_t> positions) const {
  const auto all_below = [](std::span<const int32_t> values, int64_t limit) {
    return std::ranges::all_of(values, [&](int32_t value) { return value >= 0 && value < limit; });
  };
  if (std::ssize(tokens) > context_length()) {
    throw std::invalid_argument("The text has " + std::to_string(tokens.size()) +
                                " tokens, and the model reads at most " + std::to_string(context_length()) +
                                ".");
  }
  if (!all_below(tokens, vocabulary_size())) throw std::invalid_argument("A token is not in the vocabulary.");
  if (positions.empty() || !all_below(positions, std::ssize(tokens))) {
    throw std::invalid_argument("A pass needs positions to predict, all of them within the text.");
  }
}

}  // namespace gesso::models::masked_lm
