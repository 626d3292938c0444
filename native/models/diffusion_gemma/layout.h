#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <regex>
#include <string>

#include "models/diffusion_gemma/hyperparameters.h"
#include "models/ggml/devices.h"
#include "models/ggml/weight_store.h"

namespace gesso::models::diffusion_gemma {

// What the caller chooses. See DiffusionGemmaLayout in main/engine/process/addon/diffusion-gemma.ts.
struct LayoutOptions {
  int32_t context_length;
  int32_t gpu_layers;
  int32_t batch_size;
  std::optional<bool> flash_attention;
  std::optional<std::string> cpu_tensors;
  bool mapped = true;
};

// Those choices, checked and resolved against a model and this machine.
//
// The embedding serves as input table, output head and self-conditioning at once, and its two products cost
// as much as half of all the blocks. So it is the first thing to go to the GPU, and the blocks follow from
// the last. A block there may leave its experts in main memory. ggml's scheduler then copies them to the GPU
// for each pass, into room that all blocks share.
class Layout {
 public:
  Layout(const Hyperparameters& model, const LayoutOptions& options);

  [[nodiscard]] int32_t context_length() const { return context_length_; }
  [[nodiscard]] int32_t batch_size() const { return batch_size_; }
  [[nodiscard]] bool flash_attention() const { return flash_attention_; }

  // Null when everything is on the CPU.
  [[nodiscard]] Device gpu() const { return gpu_; }
  [[nodiscard]] Device head_device() const { return gpu_ != nullptr ? gpu_ : cpu_device(); }
  [[nodiscard]] Device block_device(size_t block) const {
    return block >= first_gpu_block_ ? head_device() : cpu_device();
  }
  [[nodiscard]] Place place_of(const std::string& name, const StoredTensor& stored) const;
  // For a matrix that only some steps read. It leaves the GPU as soon as any expert has to.
  [[nodiscard]] Place place_of_occasional(ggml_type type, const Shape& shape) const;

 private:
  [[nodiscard]] Place streamed_place() const;
  [[nodiscard]] Device device_of(const std::string& name, const StoredTensor& stored) const;
  [[nodiscard]] bool choose_flash_attention(const Hyperparameters& model, std::optional<bool> wanted) const;

  int32_t context_length_;
  int32_t batch_size_;
  Device gpu_;
  size_t first_gpu_block_;
  bool flash_attention_;
  std::optional<std::regex> cpu_tensors_;
  bool mapped_;
};

}  // namespace gesso::models::diffusion_gemma
