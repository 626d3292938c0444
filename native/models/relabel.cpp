#include "models/relabel.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <stdexcept>
#include <vector>

#include "llama/api.h"
#include "models/ggml/gguf_file.h"
#include "models/ggml/packing.h"
#include "platform/mapped_file.h"

namespace gesso::models {
namespace {

// The embedding is looked up and not multiplied. Any other name has to be safe in a pattern.
bool may_pack(const std::string& name) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_';
  };
  return name != "token_embd.weight" && std::ranges::all_of(name, plain);
}

// Sends each matrix to the CPU's fastest buffer type that takes it, where its rows are interleaved for the
// processor. llama.cpp does so for a file that it reads itself, but not for tensors that it is handed.
class Repacking {
 public:
  explicit Repacking(const GgufFile& file) {
    std::map<ggml_backend_buffer_type_t, std::string> names_by_type;
    for (const auto& [name, stored] : file.tensors()) {
      ggml_backend_buffer_type_t type = may_pack(name) ? packing_for(stored.type, stored.shape) : nullptr;
      if (type == nullptr) continue;
      std::string& names = names_by_type[type];
      names += (names.empty() ? "" : "|") + name;
    }
    patterns_.reserve(names_by_type.size());
    for (const auto& [type, names] : names_by_type) {
      overrides_.push_back({.pattern = patterns_.emplace_back("^(?:" + names + ")$").c_str(), .buft = type});
    }
    overrides_.push_back({.pattern = nullptr, .buft = nullptr});
  }

  // The overrides point into the patterns.
  Repacking(const Repacking&) = delete;
  Repacking& operator=(const Repacking&) = delete;
  ~Repacking() = default;

  // For llama_model_params.
  [[nodiscard]] const llama_model_tensor_buft_override* overrides() const { return overrides_.data(); }

 private:
  std::vector<std::string> patterns_;
  std::vector<llama_model_tensor_buft_override> overrides_;
};

void copy_value(const gguf_context* from, int64_t index, gguf_context* to, const std::string& key) {
  const auto data_of = api().gguf_get_val_data;
  switch (api().gguf_get_kv_type(from, index)) {
    case GGUF_TYPE_UINT32:
      return api().gguf_set_val_u32(to, key.c_str(), *static_cast<const uint32_t*>(data_of(from, index)));
    case GGUF_TYPE_FLOAT32:
      return api().gguf_set_val_f32(to, key.c_str(), *static_cast<const float*>(data_of(from, index)));
    case GGUF_TYPE_BOOL:
      return api().gguf_set_val_bool(to, key.c_str(), *static_cast<const bool*>(data_of(from, index)));
    case GGUF_TYPE_STRING:
      return api().gguf_set_val_str(to, key.c_str(), api().gguf_get_val_str(from, index));
    case GGUF_TYPE_ARRAY:
      if (api().gguf_get_arr_type(from, index) == GGUF_TYPE_STRING) return;
      return api().gguf_set_arr_data(to, key.c_str(), api().gguf_get_arr_type(from, index),
                                     api().gguf_get_arr_data(from, index), api().gguf_get_arr_n(from, index));
    default:
      // llama.cpp reads no hyperparameter of another type.
      return;
  }
}

Owned<gguf_context> relabelled_header(const GgufFile& file, const std::string& architecture) {
  Owned<gguf_context> header(api().gguf_init_empty(), api().gguf_free);
  api().gguf_set_kv(header.get(), file.header());
  api().gguf_set_val_str(header.get(), "general.architecture", architecture.c_str());

  const std::string prefix = file.text("general.architecture") + ".";
  for (int64_t index = 0; index < api().gguf_get_n_kv(file.header()); ++index) {
    const std::string key = api().gguf_get_key(file.header(), index);
    if (!key.starts_with(prefix)) continue;
    copy_value(file.header(), index, header.get(), architecture + "." + key.substr(prefix.size()));
  }
  // llama.cpp asks the header only whether a tensor exists, and for its type.
  for (const auto& [name, stored] : file.tensors()) {
    ggml_tensor tensor{};
    tensor.type = stored.type;
    name.copy(tensor.name, sizeof(tensor.name) - 1);
    api().gguf_add_tensor(header.get(), &tensor);
  }
  return header;
}

// Fills the tensors that llama.cpp has allocated. It is called from C, so a fault waits for `check`.
class TensorFiller {
 public:
  TensorFiller(const GgufFile& file, const llama_model_params& params) : file_(file), params_(params) {
    for (const auto& [name, stored] : file.tensors()) parts_.try_emplace(stored.path, stored.path);
  }

  void fill(ggml_tensor* tensor) {
    const auto found = file_.tensors().find(tensor->name);
    if (found == file_.tensors().end() || !fits(found->second, *tensor)) {
      if (faulty_.empty()) faulty_ = tensor->name;
      return;
    }
    const StoredTensor& stored = found->second;
    const auto bytes = parts_.at(stored.path).bytes().subspan(stored.offset, stored.bytes);
    api().ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
    platform::release_pages(bytes);
    const float fraction = static_cast<float>(++filled_) / static_cast<float>(file_.tensors().size());
    params_.progress_callback(std::min(fraction, 1.0F), params_.progress_callback_user_data);
  }

  void check() const {
    if (!faulty_.empty())
      throw std::runtime_error("tensor " + faulty_ + " is missing or has the wrong shape");
  }

 private:
  [[nodiscard]] bool fits(const StoredTensor& stored, const ggml_tensor& tensor) const {
    return std::ranges::equal(stored.shape, tensor.ne) &&
           stored.offset + stored.bytes <= parts_.at(stored.path).bytes().size();
  }

  const GgufFile& file_;
  const llama_model_params& params_;
  std::map<std::string, platform::MappedFile> parts_;
  size_t filled_ = 0;
  std::string faulty_;
};

}  // namespace

llama_model* load_relabelled(const std::string& path, const std::string& architecture,
                             llama_model_params params) {
  const GgufFile file(path);
  const Repacking repacking(file);
  if (params.n_gpu_layers == 0) params.tensor_buft_overrides = repacking.overrides();
  const Owned<gguf_context> header = relabelled_header(file, architecture);
  TensorFiller filler(file, params);
  const auto fill = [](ggml_tensor* tensor, void* from) { static_cast<TensorFiller*>(from)->fill(tensor); };
  Owned<llama_model> model(api().llama_model_init_from_user(header.get(), fill, &filler, params),
                           api().llama_model_free);
  if (model) filler.check();
  return model.release();
}

}  // namespace gesso::models
