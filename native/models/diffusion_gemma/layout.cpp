#include "models/diffusion_gemma/layout.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string_view>

#include "models/diffusion_gemma/ring.h"
#include "models/ggml/packing.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models::diffusion_gemma {
namespace {

constexpr int32_t kLongestContext = 1 << 24;

int32_t within(int32_t value, int32_t least, int32_t most, const std::string& what) {
  if (value >= least && value <= most) return value;
  throw std::invalid_argument(what + " must be from " + std::to_string(least) + " to " +
                              std::to_string(most) + ", and is " + std::to_string(value));
}

Device choose_gpu(int32_t gpu_layers) {
  if (gpu_layers == 0) return nullptr;
  Device gpu = best_gpu();
  if (gpu == nullptr) throw std::runtime_error("GPU layers were asked for, and there is no GPU");
  return gpu;
}

bool has_flash_attention(Device device, const Hyperparameters& model, const BlockShape& block) {
  const Owned<ggml_context> context = make_context(4);
  const auto tensor = [&](ggml_type type, const Shape& shape) {
    return api().ggml_new_tensor(context.get(), type, GGML_MAX_DIMS, shape.data());
  };
  ggml_tensor* queries = tensor(GGML_TYPE_F32, {block.head_size, model.canvas_length, model.heads, 1});
  ggml_tensor* keys = tensor(GGML_TYPE_F16, {block.head_size, Ring::kGranule, block.key_value_heads, 1});
  ggml_tensor* mask = tensor(GGML_TYPE_F16, {Ring::kGranule, model.canvas_length, 1, 1});
  return api().ggml_backend_dev_supports_op(
      device, api().ggml_flash_attn_ext(context.get(), queries, keys, keys, mask, 1, 0, 0));
}

}  // namespace

Layout::Layout(const Hyperparameters& model, const LayoutOptions& options)
    : context_length_(within(options.context_length, model.canvas_length, kLongestContext,
                             "the context length, which includes a canvas,")),
      batch_size_(
          std::min(within(options.batch_size, 1, kLongestContext, "the batch size"), context_length_)),
      gpu_(choose_gpu(within(options.gpu_layers, 0, model.layers(), "the number of GPU layers"))),
      first_gpu_block_(model.layers() - options.gpu_layers),
      flash_attention_(choose_flash_attention(model, options.flash_attention)),
      cpu_tensors_(options.cpu_tensors),
      mapped_(options.mapped) {}

Place Layout::place_of(const std::string& name, const StoredTensor& stored) const {
  Device device = device_of(name, stored);
  if (!is_cpu(device)) return {device};
  if (gpu_ != nullptr) return streamed_place();
  return {device, (name == kEmbeddingName ? packing_for_embedding : packing_for)(stored.type, stored.shape)};
}

Place Layout::place_of_occasional(ggml_type type, const Shape& shape) const {
  if (gpu_ == nullptr) return {cpu_device(), packing_for(type, shape)};
  return cpu_tensors_ ? streamed_place() : Place{gpu_};
}

// A GPU is sent these weights as they are stored, and it reads pinned memory fastest.
Place Layout::streamed_place() const {
  return {cpu_device(), mapped_ ? nullptr : api().ggml_backend_dev_host_buffer_type(gpu_)};
}

Device Layout::device_of(const std::string& name, const StoredTensor& stored) const {
  constexpr std::string_view kPrefix = "blk.";
  if (!name.starts_with(kPrefix)) return head_device();
  // To move a vector would free next to nothing, and cost a copy in each pass.
  if (cpu_tensors_ && stored.shape[1] > 1 && std::regex_search(name, *cpu_tensors_)) return cpu_device();
  size_t block = 0;
  std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), block);
  return block_device(block);
}

bool Layout::choose_flash_attention(const Hyperparameters& model, std::optional<bool> wanted) const {
  if (wanted == false) return false;
  for (size_t index = 0; index < model.blocks.size(); ++index) {
    if (has_flash_attention(block_device(index), model, model.blocks[index])) continue;
    if (!wanted) return false;
    throw std::runtime_error(std::string(api().ggml_backend_dev_name(block_device(index))) +
                             " has no flash attention for heads of " +
                             std::to_string(model.blocks[index].head_size) + ". Turn flash attention off");
  }
  return true;
}

}  // namespace gesso::models::diffusion_gemma
