#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/candidate.h"
#include "sampler/core/logit.h"
#include "sampler/core/mask.h"
#include "sampler/core/row.h"
#include "sampler/cpu/kernels.h"

namespace gesso::sampler::cpu {

// The softmax of a whole row. A weight is exp(-depth), and a depth is (best - value) / temperature.
struct Totals {
  double mass;
  double log_mass;
  double mean_depth;

  [[nodiscard]] double entropy() const { return log_mass + mean_depth; }
};

// A row that stages can change without writing to it: a block is copied when it first changes. It knows
// each block's maximum, so that work near the top of the row reads only the blocks that reach that high.
//
// A token's "value" is the float that is stored, and its logit is that over the temperature. A token that
// is gone has the value -inf.
class BlockedRow {
 public:
  explicit BlockedRow(const Kernels& kernels) : kernels_(kernels) {}

  // Starts on a row, in one pass, and returns how many of its logits are NaN.
  int32_t open(Row row);

  [[nodiscard]] int32_t size() const { return row_.size; }
  [[nodiscard]] double temperature() const { return temperature_; }
  [[nodiscard]] std::span<const float> maxima() const { return std::span(maxima_).first(blocks_.count); }
  [[nodiscard]] float best() const;
  [[nodiscard]] float at(int32_t token) const;
  [[nodiscard]] std::array<float, kBlockSize> block_values(int32_t block) const;
  // The least value that lies at most `depth` below the best.
  [[nodiscard]] float floor_at(double depth) const;

  [[nodiscard]] Totals weigh() const;
  [[nodiscard]] Tallies tally(Interval inner, Interval outer) const;
  // The count of the tokens that are left, and their logits' standard deviation.
  [[nodiscard]] int32_t count() const;
  [[nodiscard]] double deviation() const;

  // The first token with the best value.
  Candidate argmax();
  // Appends the tokens in an interval by id, and returns true; or none and false, if over `limit`.
  bool gather(Interval interval, int32_t limit, Candidates& output);
  // Replaces `output` with the first `k` tokens by rank, in no order.
  void select(int32_t k, Candidates& output);

  void divide(double temperature) { temperature_ *= temperature; }
  // The token must not be gone.
  void set(int32_t token, float value);
  void apply(const Mask& mask);
  void clip(Interval interval) { kernels_.clip(blocks_, interval); }
  void soft_cap(float cap) { kernels_.soft_cap(blocks_, cap); }

  // Replaces each logit that is left with change(token, logit).
  template <typename Change>
  void rewrite(Change change) {
    for (int32_t block = 0; block < blocks_.count; ++block) {
      if (maxima_[block] == -kInfinity) continue;
      float* values = own(block);
      for (int32_t offset = 0; offset < kBlockSize; ++offset) {
        if (values[offset] == -kInfinity) continue;
        values[offset] = change(block * kBlockSize + offset, values[offset] / temperature_);
      }
      maxima_[block] = kernels_.maximum(values, kBlockSize);
    }
    temperature_ = 1;
  }

 private:
  void make_room(int32_t block_count);
  void pad_last_block();
  int32_t repair();
  void keep_listed(int32_t block, std::span<const uint32_t> words);
  // The block's copy, made now if there is none.
  float* own(int32_t block);
  [[nodiscard]] Weighting weighting() const;
  [[nodiscard]] float floor_for(const float* values, int32_t size, int32_t k, int32_t slack) const;

  const Kernels& kernels_;
  Row row_{};
  Blocks blocks_{};
  double temperature_ = 1;
  std::vector<uint8_t> is_copied_;
  std::vector<float> copies_;
  std::vector<float> maxima_;
  std::vector<float> gathered_values_;
  std::vector<int32_t> gathered_tokens_;
};

}  // namespace gesso::sampler::cpu
