#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "llama/model.h"

namespace gesso::llama {

// Which hidden states a context gives out.
struct StateOptions {
  // The layers whose inputs make up a row, side by side. The index after the last layer is the final state,
  // which is also what an empty list means.
  std::vector<int32_t> layers;
  // Whether only tokens with logits get a row, which spares the last layers the others. It holds for the
  // final state alone.
  bool outputs_only = false;
};

// Reads a pass's hidden states, from which a draft head predicts the tokens to come.
class HiddenStates {
 public:
  // The context outlives this.
  HiddenStates(const Model& model, llama_context* context, StateOptions options);

  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] bool outputs_only() const { return options_.outputs_only; }

  // Fills `rows` with the first rows of the last pass. Waits for it.
  void read(std::span<float> rows) const;

 private:
  llama_context* context_;
  StateOptions options_;
  int32_t final_layer_;
  size_t inner_width_;
  size_t final_width_;
  size_t width_ = 0;
};

}  // namespace gesso::llama
