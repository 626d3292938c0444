#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "llama/batch.h"
#include "llama/model.h"

namespace gesso::llama {

struct EmbedderOptions {
  // The most tokens in a text, and in one pass.
  int32_t length;
  int32_t batch_size;
  int32_t threads;
  // Unset leaves the choice to llama.cpp.
  std::optional<bool> flash_attention;
};

// Turns one text at a time into a vector, pooled as the model's file says. One thread uses it.
class Embedder {
 public:
  Embedder(std::shared_ptr<const Model> model, const EmbedderOptions& options);

  [[nodiscard]] int32_t vocabulary_size() const { return model_->vocabulary_size(); }

  // Adds the tokens that the model wants around a text.
  [[nodiscard]] std::vector<int32_t> tokenize(std::string_view text) const {
    return model_->tokenize(text, /*add_special=*/true);
  }

  [[nodiscard]] std::vector<float> embed(std::span<const int32_t> tokens);

 private:
  std::shared_ptr<const Model> model_;
  EmbedderOptions options_;
  Owned<llama_context> context_;
  Batch batch_;
};

}  // namespace gesso::llama
