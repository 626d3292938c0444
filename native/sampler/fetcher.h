#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/row.h"
#include "sampler/routing.h"

namespace gesso::sampler {

// The copying path: brings rows to the host from memory that it cannot read.
class Fetcher {
 public:
  explicit Fetcher(Source* source) : source_(source) {}

  [[nodiscard]] Home home() const { return source_ == nullptr ? Home::kHost : source_->home(); }

  // Waits for the forward pass. Rows that the host can read already come back as they are. Copies last until
  // the next are made.
  std::span<const Row> fetch(std::span<const Row> rows);

  // Whether these are the copies that fetch() last made.
  [[nodiscard]] bool made(std::span<const Row> rows) const;

  // Rows that lie end to end count as one.
  [[nodiscard]] int64_t copies() const { return copies_; }

 private:
  Source* source_;
  std::vector<std::byte> bytes_;
  std::vector<Row> rows_;
  int64_t copies_ = 0;
};

}  // namespace gesso::sampler
