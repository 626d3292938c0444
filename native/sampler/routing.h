#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "sampler/core/route.h"

namespace gesso::sampler {

// The kind of memory that logits lie in.
enum class Home {
  kHost,
  kUnified,  // A shared Metal buffer, which the CPU and the GPU both read.
  kCuda,
  kOpaque,  // Vulkan's or Metal's private memory, whose addresses mean nothing to us.
};

inline bool is_readable(Home home) { return home == Home::kHost || home == Home::kUnified; }

// Whether a GPU's kernels can read that memory as it is.
inline bool reaches(Target gpu, Home home) {
  return home == (gpu == Target::kCuda ? Home::kCuda : Home::kUnified);
}

// The back end to try first. On CUDA the kernels win at every size and setting, since the copy alone costs
// more than they do. On Apple silicon the engine names its calibration's winner, and does not leave it to
// this.
Target first_choice(Target wanted, Home home);

// The back end that takes over from one that is off or has declined. The reference is the last.
Target next_choice(Target target);

// The tensor that a model writes its logits to. It may move from one forward pass to the next.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual Home home() const = 0;
  // What its owner calls that memory, such as "Vulkan0".
  [[nodiscard]] virtual std::string memory_name() const = 0;
  [[nodiscard]] virtual const void* address() const = 0;
  // Copies from an address inside the tensor to the host.
  virtual void copy(const void* from, std::span<std::byte> to) const = 0;

  // Whether the forward pass may still be running. Nothing but a GPU's own queue may touch the tensor until
  // await() has returned.
  [[nodiscard]] virtual bool is_being_written() const { return false; }
  virtual void await() {}
};

}  // namespace gesso::sampler
