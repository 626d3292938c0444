#include "sampler/staging.h"

namespace gesso::sampler {

std::span<const Row> Staging::stage(std::span<const Row> rows) {
  // If the kernels declined every row, nothing has waited for the last upload.
  if (queued_at_ == device_.waits()) device_.wait();

  std::vector<size_t> offsets;
  packed_.clear();
  for (size_t index = 0; index < rows.size(); ++index) {
    const Row row = rows[index];
    const bool repeats = index > 0 && row.data == rows[index - 1].data && row.size == rows[index - 1].size;
    offsets.push_back(repeats ? offsets.back() : packed_.size());
    if (repeats) continue;
    const auto* bytes = static_cast<const std::byte*>(row.data);
    packed_.insert(packed_.end(), bytes, bytes + bytes_of(row));
    packed_.resize((packed_.size() + 3) / 4 * 4);
  }
  staged_.assign(rows.begin(), rows.end());
  if (packed_.empty()) return staged_;

  if (packed_.size() > capacity_) {
    buffer_ = device_.allocate(packed_.size(), gpu::Memory::kDevice);
    capacity_ = packed_.size();
  }
  device_.upload(*buffer_, packed_);
  queued_at_ = device_.waits();
  for (size_t index = 0; index < rows.size(); ++index) {
    staged_[index].data = static_cast<const std::byte*>(buffer_->address()) + offsets[index];
  }
  return staged_;
}

}  // namespace gesso::sampler
