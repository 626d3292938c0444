#include "llama/embedder.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gesso::llama {
namespace {

llama_context_params context_params(const EmbedderOptions& options) {
  if (options.threads < 1 || options.batch_size < 1 || options.length < options.batch_size) {
    throw std::invalid_argument("A context needs a thread, and a batch that fits it.");
  }
  llama_context_params params = api().llama_context_default_params();
  params.n_ctx = options.length;
  params.n_batch = params.n_ubatch = options.batch_size;
  params.embeddings = true;
  return params;
}

}  // namespace

Embedder::Embedder(std::shared_ptr<const Model> model, const EmbedderOptions& options)
    : model_(std::move(model)),
      options_(options),
      context_(model_->open_context(context_params(options), options.threads, options.flash_attention)),
      batch_(context_.get(), {.tokens = options.batch_size,
                              .sequences = 1,
                              .outputs_per_sequence = options.batch_size,
                              .outputs = options.batch_size}) {}

std::vector<float> Embedder::embed(std::span<const int32_t> tokens) {
  llama_memory_t memory = api().llama_get_memory(context_.get());
  const int32_t limit = memory == nullptr ? options_.batch_size : options_.length;
  if (tokens.empty() || std::ssize(tokens) > limit) throw std::invalid_argument("The text does not fit.");
  if (memory != nullptr) api().llama_memory_clear(memory, /*data=*/false);

  const auto length = static_cast<int32_t>(tokens.size());
  for (int32_t position = 0; position < length; position += options_.batch_size) {
    const int32_t size = std::min(length - position, options_.batch_size);
    const Run run{
        .sequence = 0, .position = position, .tokens = tokens.subspan(position, size), .outputs = size};
    batch_.submit({&run, 1});
  }
  const float* pooled = api().llama_get_embeddings_seq(context_.get(), 0);
  if (pooled == nullptr) throw std::runtime_error("The model gave no pooled embedding.");
  return {pooled, pooled + api().llama_model_n_embd_out(model_->get())};
}

}  // namespace gesso::llama
