#include "llama/logits_tap.h"

#include <chrono>
#include <utility>

namespace gesso::llama {

llama_sampler_i* LogitsTap::sampler_functions() {
  static llama_sampler_i functions = [] {
    llama_sampler_i table{};
    table.name = [](const llama_sampler*) { return "gesso-tap"; };
    table.apply = [](llama_sampler*, llama_token_data_array*) {};
    table.backend_init = [](llama_sampler*, ggml_backend_buffer_type_t, uint32_t) { return true; };
    table.backend_reset = [](llama_sampler* self) {
      static_cast<LogitsTap*>(self->ctx)->has_seen_graph_ = false;
    };
    table.backend_apply = [](llama_sampler* self, ggml_context* context, ggml_cgraph* graph,
                             llama_sampler_data* data) {
      // The sampler is shown a view of a padded copy; a probe for supported operations is no view at all.
      const ggml_tensor* padded = data->logits->view_src;
      if (padded == nullptr) return;
      // With no output the view and the copy stay out of the graph.
      data->logits = nullptr;
      LogitsTap& tap = *static_cast<LogitsTap*>(self->ctx);
      if (std::exchange(tap.has_seen_graph_, true)) return;
      ggml_tensor* logits = padded->op == GGML_OP_PAD ? padded->src[0] : nullptr;
      tap.tensor_ = logits != nullptr && tap.edit_ ? tap.edit_(context, graph, logits) : logits;
    };
    return table;
  }();
  return &functions;
}

LogitsTap::LogitsTap(int32_t sequences, Edit edit) : edit_(std::move(edit)) {
  for (int32_t sequence = 0; sequence < sequences; ++sequence) {
    chains_.emplace_back(api().llama_sampler_chain_init({.no_perf = true}), api().llama_sampler_free);
    llama_sampler* tap = api().llama_sampler_init(sampler_functions(), this);
    api().llama_sampler_chain_add(chains_.back().get(), tap);
  }
}

bool LogitsTap::attach(llama_context* context) {
  llama_seq_id sequence = 0;
  for (const auto& chain : chains_) {
    if (!api().llama_set_sampler(context, sequence++, chain.get())) return false;
  }
  return true;
}

void LogitsTap::detach(llama_context* context) {
  for (size_t sequence = 0; sequence < chains_.size(); ++sequence) {
    api().llama_set_sampler(context, static_cast<llama_seq_id>(sequence), nullptr);
  }
  tensor_ = nullptr;
}

void LogitsTap::defer(llama_context* context) {
  running_ = context;
  awaited_ms_ = 0;
}

void LogitsTap::await() {
  if (running_ == nullptr) return;
  const auto start = std::chrono::steady_clock::now();
  api().llama_synchronize(std::exchange(running_, nullptr));
  awaited_ms_ = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

std::optional<std::string> LogitsTap::obstacle() const {
  if (tensor_ == nullptr || tensor_->buffer == nullptr) return "llama.cpp did not show where it wrote them";
  if (tensor_->type != GGML_TYPE_F32) return "they are not 32-bit floats";
  if (!api().ggml_is_contiguous(tensor_)) return "they are not contiguous";
  return std::nullopt;
}

const float* LogitsTap::rows(int32_t count, int32_t vocabulary_size) const {
  if (tensor_ == nullptr || tensor_->ne[0] != vocabulary_size || tensor_->ne[1] != count) return nullptr;
  return static_cast<const float*>(tensor_->data);
}

}  // namespace gesso::llama
