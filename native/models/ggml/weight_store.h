#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "models/ggml/gguf_file.h"
#include "models/ggml/tensor_group.h"
#include "platform/mapped_file.h"

namespace gesso::models {

// A file's tensors, each on its device. The CPU and Metal use the mapped file itself, except for matrices
// that are packed; other GPUs get a copy. Every error names the tensor.
class WeightStore {
 public:
  // Reads only the header. `device_of` is given each tensor's name. So is `may_pack`, which holds of those
  // that only the CPU reads, and only as the weights of products.
  WeightStore(const GgufFile& file, const std::function<Device(const std::string&)>& device_of,
              const std::function<bool(const std::string&)>& may_pack = {});

  [[nodiscard]] bool has(const std::string& name) const { return by_name_.contains(name); }
  // An operand of products, which may be quantised.
  ggml_tensor* matrix(const std::string& name, std::initializer_list<int64_t> dimensions);
  // A row of 32-bit floats.
  ggml_tensor* vector(const std::string& name, int64_t length);
  // A tensor that nobody asked for belongs to a variant of the model that would run wrongly.
  void refuse_unclaimed() const;

  // `on_progress` is given a fraction from 0 to 1.
  void load(const std::function<void(float)>& on_progress);
  void pretend(Memory& memory);

 private:
  struct Weight {
    std::string name;
    StoredTensor stored;
    ggml_tensor* tensor;
  };

  // Neighbours in one file that share a device. Mapping these, and no more, keeps the CPU's layers from
  // counting against Metal's memory. Weights that are packed alike make one stretch, wherever they lie.
  struct Stretch {
    TensorGroup group;
    std::vector<Weight> weights;
  };

  struct Entry {
    ggml_tensor* tensor;
    bool claimed = false;
  };

  void add_stretch(Device device, ggml_backend_buffer_type_t packing, std::vector<Weight> weights);
  std::span<std::byte> bytes_of(const Weight& weight);

  // The stretches point into the files, and so are destroyed first.
  std::map<std::string, platform::MappedFile> files_;
  std::vector<Stretch> stretches_;
  std::map<std::string, Entry> by_name_;
  size_t total_bytes_ = 0;
};

}  // namespace gesso::models
