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

// Where a weight lies.
struct Place {
  Device device;
  // A special kind of the device's memory, such as one that packs weights. Null for the usual kind.
  ggml_backend_buffer_type_t buffer_type = nullptr;
};

// A file's tensors, each in its place. The usual memory of the CPU and Metal is the mapped file itself. Any
// other gets a copy. Every error names the tensor.
class WeightStore {
 public:
  using Placing = std::function<Place(const std::string& name, const StoredTensor& stored)>;

  // Reads only the header.
  WeightStore(const GgufFile& file, const Placing& place_of);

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
    Place place;
    ggml_tensor* tensor;
  };

  // Neighbours in one file that share a device. Mapping these, and no more, keeps the CPU's layers from
  // counting against Metal's memory. Weights in one special kind of memory make one stretch, wherever they
  // lie.
  struct Stretch {
    TensorGroup group;
    std::vector<Weight> weights;
  };

  struct Entry {
    ggml_tensor* tensor;
    bool claimed = false;
  };

  void add_stretch(std::vector<Weight> weights);
  std::span<std::byte> bytes_of(const Weight& weight);

  // The stretches point into the files, and so are destroyed first.
  std::map<std::string, platform::MappedFile> files_;
  std::vector<Stretch> stretches_;
  std::map<std::string, Entry> by_name_;
  size_t total_bytes_ = 0;
};

}  // namespace gesso::models
