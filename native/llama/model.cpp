#include "llama/model.h"

#include <array>
#include <limits>
#include <stdexcept>

#include "llama/errors.h"
#include "llama/mapped_source.h"
#include "llama/thread_pool.h"

namespace gesso::llama {
namespace {

// Runs one of llama.cpp's calls that fill a buffer, or else return minus the size that they need.
template <typename Element, typename Fill>
std::vector<Element> fill_buffer(size_t likely_size, Fill fill) {
  std::vector<Element> buffer(likely_size);
  int32_t size = fill(buffer.data(), static_cast<int32_t>(buffer.size()));
  if (size < 0) {
    buffer.resize(-size);
    size = fill(buffer.data(), -size);
  }
  buffer.resize(size);
  return buffer;
}

bool report_progress(float fraction, void* options) {
  const auto& on_progress = static_cast<ModelOptions*>(options)->on_progress;
  if (on_progress) on_progress(fraction);
  return true;
}

bool is_diffusion_gemma(const std::string& path) {
  const Owned<gguf_context> header(
      api().gguf_init_from_file(path.c_str(), {.no_alloc = true, .ctx = nullptr}), api().gguf_free);
  const int64_t key = header ? api().gguf_find_key(header.get(), "general.architecture") : -1;
  return key >= 0 && api().gguf_get_kv_type(header.get(), key) == GGUF_TYPE_STRING &&
         std::string_view(api().gguf_get_val_str(header.get(), key)) == "diffusion-gemma";
}

// llama.cpp does not know DiffusionGemma, but its vocabulary is Gemma 4's and loads under that name.
llama_model* load_as_gemma4(const std::string& path, llama_model_params params) {
  // An empty key ends the list.
  std::array<llama_model_kv_override, 2> overrides{};
  overrides[0].tag = LLAMA_KV_OVERRIDE_TYPE_STR;
  std::string_view("general.architecture").copy(overrides[0].key, sizeof(overrides[0].key));
  std::string_view("gemma4").copy(overrides[0].val_str, sizeof(overrides[0].val_str));
  params.kv_overrides = overrides.data();
  forget_llama_errors();
  return api().llama_model_load_from_file(path.c_str(), params);
}

}  // namespace

Model::Model(const std::string& path, ModelOptions options) : model_(nullptr, api().llama_model_free) {
  llama_model_params params = api().llama_model_default_params();
  params.n_gpu_layers = options.gpu_layers;
  // With no layers on a GPU, llama.cpp would still send large batches there, unless it is given no device.
  std::array<ggml_backend_dev_t, 1> no_devices{nullptr};
  if (options.gpu_layers == 0) params.devices = no_devices.data();
  // A null pattern ends the list.
  std::array<llama_model_tensor_buft_override, 2> overrides{};
  if (!options.cpu_tensors.empty()) {
    ggml_backend_dev_t cpu = api().ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
    overrides[0] = {options.cpu_tensors.c_str(), api().ggml_backend_dev_buffer_type(cpu)};
    params.tensor_buft_overrides = overrides.data();
  }
  if (!options.gpu_shares.empty()) {
    options.gpu_shares.resize(api().llama_max_devices());
    params.tensor_split = options.gpu_shares.data();
  }
  if (!options.mapped) params.load_mode = LLAMA_LOAD_MODE_NONE;
  params.vocab_only = options.vocabulary_only;
  params.load_mtp = options.mtp;
  params.progress_callback = report_progress;
  params.progress_callback_user_data = &options;

  const MappedSource source(options.mapped);
  forget_llama_errors();
  model_.reset(options.load ? options.load(path, params)
                            : api().llama_model_load_from_file(path.c_str(), params));
  // Asked only after a refusal, so that no other model has its header read twice.
  if (!model_ && options.vocabulary_only && is_diffusion_gemma(path))
    model_.reset(load_as_gemma4(path, params));
  if (!model_) throw_llama_error("llama.cpp refused the file");
}

const llama_vocab* Model::vocab() const { return api().llama_model_get_vocab(get()); }

int32_t Model::vocabulary_size() const { return api().llama_vocab_n_tokens(vocab()); }

std::vector<int32_t> Model::tokenize(std::string_view text, bool add_special) const {
  if (text.size() > std::numeric_limits<int32_t>::max() / 4) throw std::length_error("The text is too long.");
  return fill_buffer<int32_t>(text.size() + 1, [&](int32_t* tokens, int32_t capacity) {
    return api().llama_tokenize(vocab(), text.data(), static_cast<int32_t>(text.size()), tokens, capacity,
                                add_special, /*parse_special=*/false);
  });
}

std::vector<uint8_t> Model::piece(int32_t token, bool spell_control) const {
  if (token < 0 || token >= vocabulary_size()) throw std::invalid_argument("There is no such token.");
  return fill_buffer<uint8_t>(32, [&](uint8_t* bytes, int32_t capacity) {
    return api().llama_token_to_piece(vocab(), token, reinterpret_cast<char*>(bytes), capacity, /*lstrip=*/0,
                                      spell_control);
  });
}

Owned<llama_context> Model::open_context(llama_context_params params, int32_t threads,
                                         std::optional<bool> flash_attention) const {
  params.n_threads = params.n_threads_batch = threads;
  params.no_perf = true;
  if (flash_attention) {
    params.flash_attn_type =
        *flash_attention ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
  }
  forget_llama_errors();
  Owned<llama_context> context(api().llama_init_from_model(get(), params), api().llama_free);
  if (!context) throw_llama_error("llama.cpp could not create its context");
  use_thread_pool(context.get());
  return context;
}

bool Model::has_recurrent_state() const {
  return api().llama_model_is_recurrent(get()) || api().llama_model_is_hybrid(get());
}

int32_t Model::sliding_window() const { return api().llama_model_n_swa(get()); }

}  // namespace gesso::llama
