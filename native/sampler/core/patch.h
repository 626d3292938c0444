#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/backend.h"

namespace gesso::sampler {

// What one sparse stage does to one token's logit.
struct Adjustment {
  int32_t token;
  // Divides a positive logit and multiplies a negative one, before the shift.
  double factor = 1;
  // -inf bans the token.
  double shift = 0;

  [[nodiscard]] float applied_to(double logit) const;
};

// The few logits that bias or a penalty changes, worked out from settings and history alone.
class Patch {
 public:
  // Replaces the patch with that of a stage for which is_sparse() holds.
  void build(Stage stage, const Step& step);
  // Replaces it with the bans of the step's mask.
  void build_bans(const Step& step);

  // At most one for each token.
  [[nodiscard]] std::span<const Adjustment> adjustments() const { return adjustments_; }
  [[nodiscard]] const Adjustment* find(int32_t token) const;

 private:
  static constexpr int32_t kAbsent = -1;

  void clear(int32_t vocabulary_size);
  Adjustment& entry(int32_t token);
  void add_biases(const Settings& settings);
  void add_penalties(const Settings& settings, std::span<const int32_t> window);
  void add_lz(const Settings& settings, std::span<const int32_t> window);
  void add_dry(const Settings& settings, std::span<const int32_t> window);

  std::vector<Adjustment> adjustments_;
  // Where each token is in adjustments_.
  std::vector<int32_t> slots_;
  std::vector<int32_t> matches_;
};

}  // namespace gesso::sampler
