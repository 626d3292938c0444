#include "llama/embedder.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "llama/llama_errors.h"
#include "llama/thread_pool.h"

namespace gesso::runtime {

Embedder::Embedder(std::shared_ptr<const Model> model, const EmbedderOptions& options)
    : model_(std::move(model)), options_(options), context_(nullptr, api().llama_free) {
  if (options.threads < 1 || options.batch_size < 1 || options.length < options.batch_size) {
    throw std::invalid_argument("A context needs a thread, and a batch that fits it.");
  }
  llama_context_params params = api().llama_context_default_params();
  params.n_ctx = options.length;
  params.n_batch = params.n_ubatch = options.batch_size;
  params.n_threads = params.n_threads_batch = options.threads;
  params.embeddings = true;
  params.no_perf = true;
  if (options.flash_attention) {
    params.flash_attn_type =
        *options.flash_attention ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
  }
  forget_llama_errors();
  context_.reset(api().llama_init_from_model(model_->get(), params));
  if (!context_) throw_llama_error("llama.cpp could not create its context");
  use_thread_pool(context_.get());
}

std::vector<float> Embedder::embed(std::span<const int32_t> tokens) {
  llama_memory_t memory = api().llama_get_memory(context_.get());
  const int32_t limit = memory == nullptr ? options_.batch_size : options_.length;
  if (tokens.empty() || std::ssize(tokens) > limit) throw std::invalid_argument("The text does not fit.");
  if (memory != nullptr) api().llama_memory_clear(memory, /*data=*/false);

  std::vector<int32_t> pass;
  while (!tokens.empty()) {
    const size_t size = std::min<size_t>(tokens.size(), options_.batch_size);
    pass.assign(tokens.begin(), tokens.begin() + static_cast<std::ptrdiff_t>(size));
    tokens = tokens.subspan(size);
    std::vector<int8_t> outputs(size, 1);
    llama_batch batch{};
    batch.n_tokens = static_cast<int32_t>(size);
    batch.token = pass.data();
    batch.logits = outputs.data();
    forget_llama_errors();
    const auto forward = memory == nullptr ? api().llama_encode : api().llama_decode;
    if (forward(context_.get(), batch) != 0) throw_llama_error("The forward pass failed");
  }
  const float* pooled = api().llama_get_embeddings_seq(context_.get(), 0);
  if (pooled == nullptr) throw std::runtime_error("The model gave no pooled embedding.");
  return {pooled, pooled + api().llama_model_n_embd_out(model_->get())};
}

}  // namespace gesso::runtime
