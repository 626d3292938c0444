#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "llama/api.h"

namespace gesso::llama {

struct ModelOptions {
  int32_t gpu_layers = 0;
  // A regular expression for the names of tensors that stay in main memory. Empty matches none.
  std::string cpu_tensors = {};
  // Each GPU's share of the layers. Empty deals them by free memory.
  std::vector<float> gpu_shares = {};
  // False reads the weights into memory.
  bool mapped = true;
  bool vocabulary_only = false;
  // Whether to load the layers for multi-token prediction.
  bool mtp = false;
  // Called on the loading thread with a fraction from 0 to 1. It must not throw.
  std::function<void(float)> on_progress;
  // Stands in for llama.cpp's own reading of the file.
  std::function<llama_model*(const std::string& path, const llama_model_params&)> load = {};
};

// A GGUF's weights and vocabulary.
class Model {
 public:
  Model(const std::string& path, ModelOptions options);

  [[nodiscard]] llama_model* get() const { return model_.get(); }
  [[nodiscard]] const llama_vocab* vocab() const;
  [[nodiscard]] int32_t vocabulary_size() const;

  // The spelling of a control token stays text. `add_special` adds those that the model wants around a text.
  [[nodiscard]] std::vector<int32_t> tokenize(std::string_view text, bool add_special) const;

  // A token's bytes. A control token has none, unless it is spelt out.
  [[nodiscard]] std::vector<uint8_t> piece(int32_t token, bool spell_control) const;

  // A context on this thread's pool. Unset, `flash_attention` leaves the choice to llama.cpp.
  [[nodiscard]] Owned<llama_context> open_context(llama_context_params params, int32_t threads,
                                                  std::optional<bool> flash_attention) const;

  // Whether some layers carry a running state, which cannot be rewound token by token.
  [[nodiscard]] bool has_recurrent_state() const;

  // 0 when every layer attends to the whole context.
  [[nodiscard]] int32_t sliding_window() const;

 private:
  Owned<llama_model> model_;
};

}  // namespace gesso::llama
