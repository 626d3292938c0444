#include "models/ggml/weight_store.h"

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace gesso::models {
namespace {

// ggml aborts on a mapped buffer that starts anywhere else.
constexpr size_t kAlignment = 32;
constexpr size_t kPageBytes = 4096;

[[noreturn]] void refuse(const std::string& name, const std::string& fault) {
  throw std::runtime_error("the tensor " + name + " " + fault);
}

std::string spell(std::span<const int64_t> shape) {
  while (shape.size() > 1 && shape.back() == 1) shape = shape.first(shape.size() - 1);
  std::string text;
  for (const int64_t length : shape) text += (text.empty() ? "" : " x ") + std::to_string(length);
  return text;
}

// Reads from the disk now, while progress is shown, what the first step would otherwise wait for.
void page_in(std::span<const std::byte> bytes) {
  const volatile std::byte* data = bytes.data();
  for (size_t at = 0; at < bytes.size(); at += kPageBytes) [[maybe_unused]]
    const std::byte read = data[at];
}

}  // namespace

WeightStore::WeightStore(const GgufFile& file, const Placing& place_of) {
  std::map<ggml_backend_buffer_type_t, std::vector<Weight>> special;
  std::vector<Weight> weights;
  for (const auto& [name, stored] : file.tensors()) {
    const Place place = place_of(name, stored);
    (place.buffer_type != nullptr ? special[place.buffer_type] : weights)
        .push_back({name, stored, place, nullptr});
  }
  std::ranges::sort(weights, {},
                    [](const Weight& weight) { return std::tie(weight.stored.path, weight.stored.offset); });

  for (auto first = weights.begin(); first != weights.end();) {
    const auto last = std::find_if(first, weights.end(), [&](const Weight& weight) {
      return weight.stored.path != first->stored.path || weight.place.device != first->place.device;
    });
    add_stretch({first, last});
    first = last;
  }
  for (auto& [type, alike] : special) add_stretch(std::move(alike));
}

void WeightStore::add_stretch(std::vector<Weight> weights) {
  const Place place = weights.front().place;
  TensorGroup group(place.device, weights.size(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS, place.buffer_type);
  for (Weight& weight : weights) {
    weight.tensor = group.add(weight.stored.type, weight.stored.shape);
    by_name_.emplace(weight.name, Entry{weight.tensor});
    total_bytes_ += weight.stored.bytes;
  }
  stretches_.push_back({std::move(group), std::move(weights)});
}

ggml_tensor* WeightStore::matrix(const std::string& name, std::initializer_list<int64_t> dimensions) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) refuse(name, "is missing");
  found->second.claimed = true;
  ggml_tensor* tensor = found->second.tensor;

  Shape shape{1, 1, 1, 1};
  std::ranges::copy(dimensions, shape.begin());
  if (!std::ranges::equal(tensor->ne, shape))
    refuse(name, "is " + spell(tensor->ne) + ", and should be " + spell(shape));
  const ggml_type_traits* traits = api().ggml_get_type_traits(tensor->type);
  if (tensor->type != GGML_TYPE_F32 && traits->to_float == nullptr) {
    refuse(name, std::string("has the type ") + traits->type_name + ", which cannot hold weights");
  }
  return tensor;
}

ggml_tensor* WeightStore::vector(const std::string& name, int64_t length) {
  ggml_tensor* tensor = matrix(name, {length});
  if (tensor->type != GGML_TYPE_F32) {
    refuse(name, std::string("has the type ") + api().ggml_get_type_traits(tensor->type)->type_name +
                     ", and should be f32");
  }
  return tensor;
}

void WeightStore::refuse_unclaimed() const {
  for (const auto& [name, entry] : by_name_) {
    if (!entry.claimed) refuse(name, "is no part of this architecture as Gesso knows it");
  }
}

std::span<std::byte> WeightStore::bytes_of(const Weight& weight) {
  const StoredTensor& stored = weight.stored;
  const std::span<std::byte> file = files_.try_emplace(stored.path, stored.path).first->second.bytes();
  if (stored.offset > file.size() || stored.bytes > file.size() - stored.offset) {
    refuse(weight.name, "lies beyond the end of the file, which has been cut short");
  }
  if (stored.offset % kAlignment != 0) refuse(weight.name, "is not aligned to 32 bytes");
  return file.subspan(stored.offset, stored.bytes);
}

void WeightStore::load(const std::function<void(float)>& on_progress) {
  size_t loaded_bytes = 0;
  for (auto& [group, weights] : stretches_) {
    const std::span<std::byte> last = bytes_of(weights.back());
    const bool mapped = group.can_map();
    if (mapped) {
      group.map({bytes_of(weights.front()).data(), last.data() + last.size()});
    } else {
      group.allocate();
    }
    for (const Weight& weight : weights) {
      const std::span<std::byte> bytes = bytes_of(weight);
      if (mapped) {
        group.place(weight.tensor, bytes.data());
        if (by_name_.at(weight.name).claimed) page_in(bytes);
      } else {
        api().ggml_backend_tensor_set(weight.tensor, bytes.data(), 0, bytes.size());
        platform::release_pages(bytes);
      }
      loaded_bytes += bytes.size();
      on_progress(static_cast<float>(loaded_bytes) / static_cast<float>(total_bytes_));
    }
  }
  if (std::ranges::none_of(stretches_, [](const Stretch& stretch) { return stretch.group.can_map(); }))
    files_.clear();
}

void WeightStore::pretend(Memory& memory) {
  for (Stretch& stretch : stretches_) stretch.group.pretend(memory);
}

}  // namespace gesso::models
