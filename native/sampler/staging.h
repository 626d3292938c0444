#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "sampler/core/row.h"
#include "sampler/gpu/device.h"

namespace gesso::sampler {

inline size_t bytes_of(Row row) {
  return static_cast<size_t>(row.size) * (row.format == Format::kF32 ? 4 : 2);
}

// Puts the host's rows in a GPU's memory, as if a model had written them there.
class Staging {
 public:
  explicit Staging(gpu::Device& device) : device_(device) {}

  // Queues the upload, which the next launch sees. The rows last until the next call. Neighbours that are
  // one row stay one.
  std::span<const Row> stage(std::span<const Row> rows);

 private:
  gpu::Device& device_;
  std::vector<std::byte> packed_;
  std::unique_ptr<gpu::Buffer> buffer_;
  size_t capacity_ = 0;
  // The device's count of waits when the last upload was queued.
  int64_t queued_at_ = -1;
  std::vector<Row> staged_;
};

}  // namespace gesso::sampler
