#include "llama/hidden_states.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gesso::llama {

HiddenStates::HiddenStates(const Model& model, llama_context* context, StateOptions options)
    : context_(context),
      options_(std::move(options)),
      final_layer_(api().llama_model_n_layer(model.get())),
      inner_width_(api().llama_model_n_embd(model.get())),
      final_width_(api().llama_model_n_embd_out(model.get())) {
  if (options_.layers.empty()) options_.layers.push_back(final_layer_);
  for (const int32_t layer : options_.layers) {
    if (layer < 0 || layer > final_layer_) throw std::invalid_argument("The model has no such layer.");
    if (layer == final_layer_) {
      api().llama_set_embeddings_nextn(context_, true, options_.outputs_only);
    } else {
      api().llama_set_embeddings_layer_inp(context_, layer, true);
    }
    width_ += layer == final_layer_ ? final_width_ : inner_width_;
  }
}

void HiddenStates::read(std::span<float> rows) const {
  size_t column = 0;
  for (const int32_t layer : options_.layers) {
    const bool is_final = layer == final_layer_;
    const float* states = is_final ? api().llama_get_embeddings_nextn(context_)
                                   : api().llama_get_embeddings_layer_inp(context_, layer);
    if (states == nullptr) throw std::runtime_error("llama.cpp gave out no hidden states");
    const size_t size = is_final ? final_width_ : inner_width_;
    for (size_t row = 0; row < rows.size() / width_; ++row) {
      std::copy_n(states + row * size, size, &rows[row * width_ + column]);
    }
    column += size;
  }
}

}  // namespace gesso::llama
