#pragma once

#include <cstdint>
#include <functional>
#include <variant>

namespace gesso::models::cuda {

#include "models/cuda/kernels/records.h"

enum class Kernel { kPrepareInputs, kSortChoices, kMultiplyNarrow, kMultiplyWide };

struct Launch {
  Kernel kernel;
  uint32_t blocks_x;
  uint32_t blocks_y;
  uint32_t threads;
  uint32_t shared_bytes;
  std::variant<Preparation, Sorting, Multiplication> job;
};

struct Capabilities {
  // The most that one block may have.
  uint32_t shared_bytes;
  Tilings tilings;
};

// Where our kernels run, in order, beside the stream of one of ggml's back ends. No call waits for the card.
// Each throws std::runtime_error if the driver refuses.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  [[nodiscard]] virtual Capabilities capabilities() const = 0;

  virtual void launch(const Launch& launch) = 0;
  // What is launched from now on comes after all that ggml has been given.
  virtual void follow_ggml() = 0;
  // And the other way about.
  virtual void lead_ggml() = 0;

  // Returns a cheaper way to do `work`, as often as needed. It does none of it now. `work` may give ggml
  // something to do, between lead_ggml() and follow_ggml().
  virtual std::function<void()> record(std::function<void()> work) = 0;
};

}  // namespace gesso::models::cuda
