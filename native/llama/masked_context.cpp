#include "llama/masked_context.h"

#include <stdexcept>
#include <utility>

namespace gesso::llama {
namespace {

int32_t checked_token(const Model& model, int32_t token) {
  if (token >= 0 && token < model.vocabulary_size()) return token;
  throw std::invalid_argument("its mask token is not in its vocabulary");
}

ContextOptions bidirectional(ContextOptions options) {
  options.bidirectional = true;
  return options;
}

// A context's logits are 32-bit floats in writable memory, which nothing reads again but the sampler.
std::span<float> logits_of(const sampler::Row& row) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  return {static_cast<float*>(const_cast<void*>(row.data)), static_cast<size_t>(row.size)};
}

}  // namespace

MaskedContext::MaskedContext(std::shared_ptr<const Model> model, ContextOptions options, int32_t mask_token)
    : mask_token_(checked_token(*model, mask_token)),
      context_(std::move(model), bidirectional(std::move(options))) {}

void MaskedContext::forward(int32_t position, std::span<const int32_t> tokens,
                            std::span<const int32_t> rows) {
  if (position < 0 || !context_.truncate(0, position)) {
    throw std::invalid_argument("The model cannot go back to that position.");
  }
  const Run run{.sequence = 0,
                .position = position,
                .tokens = tokens,
                .outputs = static_cast<int32_t>(rows.size()),
                .output_indices = rows};
  guided_ = {};
  context_.decode({&run, 1});
}

void MaskedContext::keep_unconditional() {
  unconditional_.clear();
  for (const sampler::Row& row : router().fetch(context_.rows())) {
    const std::span<float> logits = logits_of(row);
    unconditional_.insert(unconditional_.end(), logits.begin(), logits.end());
  }
}

void MaskedContext::guide(float weight) {
  const std::span<const sampler::Row> rows = guided_.empty() ? router().fetch(context_.rows()) : guided_;
  if (rows.empty() || unconditional_.size() != rows.size() * rows.front().size) {
    throw std::invalid_argument("Guidance needs two passes with the same rows.");
  }
  const float* unconditional = unconditional_.data();
  for (const sampler::Row& row : rows) {
    for (float& logit : logits_of(row)) logit += weight * (logit - *unconditional++);
  }
  guided_ = rows;
}

}  // namespace gesso::llama
