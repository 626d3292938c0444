#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "llama/context.h"

namespace gesso::llama {

// One sequence of a masked or block diffusion model. The tokens of a pass all see each other, and whatever
// earlier passes left in the cache before them.
class MaskedContext {
 public:
  MaskedContext(std::shared_ptr<const Model> model, ContextOptions options, int32_t mask_token);

  // Forgets all from `position` on, and runs `tokens` there. `rows` are the rising indices into `tokens` that
  // get logits. Without a cache `position` must be 0.
  void forward(int32_t position, std::span<const int32_t> tokens, std::span<const int32_t> rows);

  // Keeps the last pass's logits as those of the model without its prompt.
  void keep_unconditional();

  // Classifier-free guidance: moves the last pass's logits away from the kept ones, by `weight` times the
  // difference.
  void guide(float weight);

  // The last pass's logits, as addresses for router(). Valid until the next pass.
  [[nodiscard]] std::span<const sampler::Row> predictions() {
    return guided_.empty() ? context_.rows() : guided_;
  }

  [[nodiscard]] int32_t mask_token() const { return mask_token_; }
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] sampler::Router& router() { return context_.router(); }

 private:
  int32_t mask_token_;
  Context context_;
  std::vector<float> unconditional_;
  // The last pass's rows on the host, once guidance has changed them.
  std::span<const sampler::Row> guided_;
};

}  // namespace gesso::llama
