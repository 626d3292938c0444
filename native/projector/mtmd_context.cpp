#include "projector/mtmd_context.h"

#include <filesystem>

#include "llama/errors.h"
#include "projector/imports.h"

// libmtmd defines its types in these files, and not in headers.
// NOLINTBEGIN(bugprone-suspicious-include)
#include <clip.cpp>
#include <mtmd-image.cpp>
#include <mtmd.cpp>
// NOLINTEND(bugprone-suspicious-include)

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#include <stb_image.h>

namespace gesso::projector {
namespace {

// No encoder takes more of a picture than this.
constexpr int32_t kLargestSide = 8192;

// libmtmd reads past the end of a file without noticing.
void require_whole(const std::string& path) {
  const gguf_context_ptr header(gguf_init_from_file(path.c_str(), {.no_alloc = true, .ctx = nullptr}));
  if (!header) throw std::runtime_error("it is missing, damaged, or not a GGUF file");
  const uintmax_t size = std::filesystem::file_size(std::u8string(path.begin(), path.end()));
  for (int64_t tensor = 0; tensor < gguf_get_n_tensors(header.get()); ++tensor) {
    const size_t start = gguf_get_data_offset(header.get()) + gguf_get_tensor_offset(header.get(), tensor);
    if (start + gguf_get_tensor_size(header.get(), tensor) > size)
      throw std::runtime_error("it is cut short");
  }
  const int64_t key = gguf_find_key(header.get(), KEY_HAS_VISION_ENC);
  if (key < 0 || !gguf_get_val_bool(header.get(), key))
    throw std::runtime_error("it has no encoder of pictures");
}

clip_image_u8 read_pixels(std::span<const uint8_t> file, const View& view) {
  clip_image_size size{};
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(file.data(), static_cast<int>(file.size()), &size.width, &size.height, nullptr,
                            3),
      stbi_image_free);
  if (!pixels) throw std::runtime_error("the picture is not a sound PNG or JPEG");
  clip_image_u8 original;
  original.set_size(size, /*is_placeholder=*/false);
  original.cpy_buf({pixels.get(), pixels.get() + (size_t{3} * size.width * size.height)});
  clip_image_u8 scaled;
  img_tool::resize(original, scaled, {view.width, view.height}, RESIZE_ALGO_LANCZOS, PAD_NONE);
  return scaled;
}

// libmtmd would spell a missing marker out as text, or leave a null token. Some are text by design, but none
// of those has a bar.
bool knows_markers(const mtmd_context& context) {
  const std::string& opening = context.img_beg;
  const bool is_spelt_out =
      opening.find('|') != std::string::npos &&
      mtmd_tokenizer::mtmd_tokenize_text_internal(context.vocab, opening, false, true).size() > 1;
  return !is_spelt_out && std::ranges::count(context.tok_ov_img_start, LLAMA_TOKEN_NULL) == 0;
}

bool runs_flash_attention(ggml_backend_t backend, ggml_cgraph* graph) {
  for (int index = 0; index < ggml_graph_n_nodes(graph); ++index) {
    const ggml_tensor* node = ggml_graph_node(graph, index);
    if (node->op == GGML_OP_FLASH_ATTN_EXT && !ggml_backend_supports_op(backend, node)) return false;
  }
  return true;
}

}  // namespace

MtmdContext::MtmdContext(const std::string& path, const llama_model* model, const mtmd_context_params& params,
                         bool weightless) {
  require_whole(path);
  llama::forget_llama_errors();
  try {
    context_.reset(new mtmd_context(path.c_str(), model, params, weightless));
  } catch (const std::runtime_error&) {
    llama::throw_llama_error("llama.cpp refused it");
  }
  // Its pictures are padded to suit their place in the prompt, which a picture that is laid out once has not.
  if (context_->proj_type_v() == PROJECTOR_TYPE_DEEPSEEK4V) {
    throw std::runtime_error("Gesso cannot yet use DeepSeek V4's encoder");
  }
  if (model != nullptr && !knows_markers(*context_)) {
    throw std::runtime_error(
        "it was made for another model, since this one lacks the tokens that mark a picture");
  }
  const clip_hparams& limits = context_->ctx_v->model.hparams;
  // ggml would divide by the size of a head, and no assertion comes first.
  const auto attends = [](const clip_layer& layer) { return layer.q_w != nullptr || layer.qkv_w != nullptr; };
  const bool has_heads = limits.n_head > 0 && limits.n_head <= limits.n_embd;
  if (!has_heads && std::ranges::any_of(context_->ctx_v->model.layers, attends)) {
    throw std::runtime_error("its number of attention heads is impossible");
  }
  least_pixels_ = limits.image_min_pixels;
  most_pixels_ = limits.image_max_pixels;
  longest_edge_ = limits.image_longest_edge;
}

int32_t MtmdContext::row_width() const { return clip_n_mmproj_embd(context_->ctx_v); }

void MtmdContext::aim_at(const View& view) {
  if (std::min({view.width, view.height, view.budget}) < 1 ||
      std::max(view.width, view.height) > 4 * kLargestSide) {
    throw std::invalid_argument("a picture needs a budget, and sides from 1 to 32,768 pixels");
  }
  clip_hparams& limits = context_->ctx_v->model.hparams;
  if (most_pixels_ > 0) {
    const int64_t cell_side = int64_t{limits.patch_size} * std::max(limits.n_merge, 1);
    limits.image_max_pixels =
        static_cast<int32_t>(std::min<int64_t>(most_pixels_, view.budget * cell_side * cell_side));
    limits.image_min_pixels = std::min(least_pixels_, limits.image_max_pixels);
  }
  // SmolVLM would enlarge every picture to its longest edge. A picture that overhangs a whole number of tiles
  // by a quarter of one is shrunk instead.
  if (context_->proj_type_v() == PROJECTOR_TYPE_IDEFICS3 && longest_edge_ > 0) {
    const int32_t tile = limits.image_size;
    const int32_t tiles = std::max(1, (std::max(view.width, view.height) + (3 * tile / 4) - 1) / tile);
    limits.image_longest_edge = std::min(longest_edge_, tiles * tile);
  }
}

Memory MtmdContext::measure(int32_t budget) {
  aim_at({.width = kLargestSide, .height = kLargestSide, .budget = budget});
  clip_image_u8 square;
  square.set_size({kLargestSide, kLargestSide}, /*is_placeholder=*/true);
  mtmd_image_preproc_out parts = context_->image_preproc->preprocess(square);
  if (parts.has_overview()) parts.entries.push_back(parts.overview);
  clip_image_f32_batch largest;
  largest.entries.push_back(
      std::ranges::max(parts.entries, {}, [](const clip_image_f32& part) { return part.nx() * part.ny(); }));

  clip_ctx& clip = *context_->ctx_v;
  const auto build = [&](clip_flash_attn_type attention) {
    clip.flash_attn_type = attention;
    return clip_get_graph_builder(&clip, largest)->build();
  };
  ggml_cgraph* graph = build(CLIP_FLASH_ATTN_TYPE_ENABLED);
  if (!runs_flash_attention(clip.backend, graph)) graph = build(CLIP_FLASH_ATTN_TYPE_DISABLED);
  // The encoder's own back end is the first, and the CPU the last.
  std::vector<size_t> bytes(clip.backend_ptrs.size());
  ggml_backend_sched_reserve_size(clip.sched.get(), graph, bytes.data());
  bytes.front() += clip.mem_usage[ggml_backend_get_device(clip.backend)];
  return {.cpu_bytes = bytes.back(), .gpu_bytes = bytes.size() > 1 ? bytes.front() : 0};
}

mtmd::input_chunks_ptr MtmdContext::prepare(const View& view, std::span<const uint8_t> file) {
  aim_at(view);
  const mtmd_bitmap bitmap(file.empty() ? nullptr : read_pixels(file, view).get_ro_buf().data(), view.width,
                           view.height);
  const mtmd_input_part part{.text = nullptr, .bitmap = &bitmap};
  const mtmd_input_part* parts = &part;
  mtmd::input_chunks_ptr chunks(mtmd_input_chunks_init());
  llama::forget_llama_errors();
  if (mtmd_tokenize_from_parts(get(), chunks.get(), &parts, 1, /*add_special=*/false) != 0) {
    llama::throw_llama_error("llama.cpp could not prepare the picture");
  }
  return chunks;
}

// SmolVLM follows a picture of one tile with an overview of the same pixels.
bool MtmdContext::are_twins(const mtmd_input_chunk& first, const mtmd_input_chunk& second) const {
  const auto pixels = [](const mtmd_input_chunk& chunk) -> const std::vector<float>& {
    return chunk.tokens_image->batch_f32.entries.front().get_ro_buf();
  };
  return context_->proj_type_v() == PROJECTOR_TYPE_IDEFICS3 && pixels(first) == pixels(second);
}

}  // namespace gesso::projector
