#pragma once

#include "sampler/core/backend.h"
#include "sampler/cpu/blocked_row.h"
#include "sampler/cpu/kernels.h"
#include "sampler/reference/reference_backend.h"

namespace gesso::sampler::cpu {

// The tuned path. After its first row of a size, it allocates nothing.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Kernels& kernels) : row_(kernels) {}

  void draw(const Step& step, Row row, Draw& result) override;

 private:
  BlockedRow row_;
  reference::Scratch scratch_;
};

}  // namespace gesso::sampler::cpu
