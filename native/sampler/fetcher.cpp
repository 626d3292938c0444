#include "sampler/fetcher.h"

#include "sampler/staging.h"

namespace gesso::sampler {

std::span<const Row> Fetcher::fetch(std::span<const Row> rows) {
  if (source_ != nullptr) source_->await();
  if (is_readable(home()) || made(rows)) return rows;
  size_t total = 0;
  for (const Row row : rows) total += bytes_of(row);
  if (total > bytes_.size()) bytes_.resize(total);

  rows_.clear();
  std::byte* next = bytes_.data();
  for (size_t index = 0; index < rows.size(); ++copies_) {
    const auto* from = static_cast<const std::byte*>(rows[index].data);
    size_t length = 0;
    for (; index < rows.size() && rows[index].data == from + length; ++index) {
      rows_.push_back({next + length, rows[index].size, rows[index].format});
      length += bytes_of(rows[index]);
    }
    source_->copy(from, {next, length});
    next += length;
  }
  return rows_;
}

bool Fetcher::made(std::span<const Row> rows) const { return !rows.empty() && rows.data() == rows_.data(); }

}  // namespace gesso::sampler
