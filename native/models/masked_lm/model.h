#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "llama/batch.h"
#include "llama/model.h"
#include "models/masked_lm/head.h"
#include "sampler/core/row.h"

namespace gesso::models::masked_lm {

// A BERT-class masked language model: llama.cpp's encoder under our own head. One thread uses it.
class Model {
 public:
  Model(const std::string& path, int32_t gpu_layers, int32_t threads);

  // One pass over a whole text, which predicts the tokens at `positions`.
  void forward(std::span<const int32_t> tokens, std::span<const int32_t> positions);

  // The predictions of the last pass, valid until the next.
  [[nodiscard]] std::span<const sampler::Row> rows() const { return rows_; }

  [[nodiscard]] int32_t context_length() const { return batch_.limits().tokens; }
  [[nodiscard]] int32_t vocabulary_size() const { return encoder_.vocabulary_size(); }
  [[nodiscard]] int32_t threads() const { return threads_; }

 private:
  Model(const std::string& path, const GgufFile& file, int32_t gpu_layers, int32_t threads);

  void check(std::span<const int32_t> tokens, std::span<const int32_t> positions) const;

  int32_t threads_;
  llama::Model encoder_;
  Head head_;
  Owned<llama_context> context_;
  llama::Batch batch_;
  std::vector<sampler::Row> rows_;
};

}  // namespace gesso::models::masked_lm
