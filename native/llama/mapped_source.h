#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "platform/mapped_file.h"

namespace gesso::llama {

// While one lives, the weights that this thread packs come from a mapped file or from scratch memory, whose
// pages are released as each tensor is done. Any other memory would lose its contents by that.
class MappedSource {
 public:
  explicit MappedSource(bool is_mapped) : before_(std::exchange(declared_, is_mapped)) {}
  MappedSource(const MappedSource&) = delete;
  MappedSource& operator=(const MappedSource&) = delete;
  ~MappedSource() { declared_ = before_; }

  // For the bytes of a tensor that has been packed.
  static void release(std::span<const std::byte> bytes) {
    if (declared_) platform::release_pages(bytes);
  }

 private:
  static inline thread_local bool declared_ = false;
  bool before_;
};

}  // namespace gesso::llama
