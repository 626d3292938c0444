#include "projector/projector.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "llama/errors.h"
#include "projector/imports.h"
#include "projector/interposition.h"
#include "projector/mtmd_context.h"

namespace gesso::projector {
namespace {

// Enough to build a whole graph, and so to check every tensor's shape.
constexpr int32_t kTrialBudget = 64;

// As for a model, an integrated GPU serves only where there is no other.
ggml_backend_dev_t first_gpu(bool wanted) {
  if (!wanted) return nullptr;
  ggml_backend_dev_t device = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_GPU);
  return device != nullptr ? device : ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_IGPU);
}

mtmd_context_params params_for(bool gpu) {
  mtmd_context_params params = mtmd_context_params_default();
  params.device = first_gpu(gpu);
  params.use_gpu = params.device != nullptr;
  params.warmup = params.print_timings = false;
  return params;
}

std::vector<const mtmd_input_chunk*> list_of(const mtmd_input_chunks& chunks) {
  std::vector<const mtmd_input_chunk*> list(mtmd_input_chunks_size(&chunks));
  for (size_t index = 0; index < list.size(); ++index) list[index] = mtmd_input_chunks_get(&chunks, index);
  return list;
}

bool is_text(const mtmd_input_chunk* chunk) {
  return mtmd_input_chunk_get_type(chunk) == MTMD_INPUT_CHUNK_TYPE_TEXT;
}

Chunk markers_of(const mtmd_input_chunk* chunk) {
  size_t count = 0;
  const llama_token* tokens = mtmd_input_chunk_get_tokens_text(chunk, &count);
  return {.tokens = {tokens, tokens + count}};
}

// A coordinate that is the same wherever the picture stands is absolute.
int32_t coordinate(uint32_t at_zero, uint32_t at_one) {
  const auto value = static_cast<int32_t>(at_zero);
  return at_zero == at_one ? ~value : value;
}

Chunk cells_of(const mtmd_input_chunk* chunk) {
  Chunk result{.cells = static_cast<int32_t>(mtmd_input_chunk_get_n_tokens(chunk)),
               .positions = mtmd_input_chunk_get_n_pos(chunk)};
  const mtmd_image_tokens* image = mtmd_input_chunk_get_tokens_image(chunk);
  for (int32_t cell = 0; cell < result.cells; ++cell) {
    const mtmd_decoder_pos zero = mtmd_image_tokens_get_decoder_pos(image, 0, cell);
    const mtmd_decoder_pos one = mtmd_image_tokens_get_decoder_pos(image, 1, cell);
    result.coordinates.insert(result.coordinates.end(),
                              {coordinate(zero.t, one.t), coordinate(zero.y, one.y),
                               coordinate(zero.x, one.x), coordinate(zero.z, one.z)});
  }
  return result;
}

}  // namespace

Measurement measure(const llama::ProjectorHost& host, const std::string& path, bool gpu, int32_t budget) {
  bind_imports(host);
  const MtmdCall call({.weightless = true});
  MtmdContext context(path, nullptr, params_for(gpu), /*weightless=*/true);
  return {.memory = context.measure(budget),
          .bidirectional = mtmd_decode_use_non_causal(context.get(), nullptr)};
}

Projector::Projector(const llama::ProjectorHost& host, std::string path, bool gpu, int32_t threads)
    : model_(host.model), path_(std::move(path)), wants_gpu_(gpu), threads_(threads) {
  if (model_ == nullptr || threads < 1) throw std::invalid_argument("a projector needs a model and a thread");
  bind_imports(host);
  const MtmdCall call({.weightless = true});
  MtmdContext trial(path_, nullptr, params_for(/*gpu=*/false), /*weightless=*/true);
  if (const int32_t wanted = llama_model_n_embd_inp(model_); trial.row_width() != wanted) {
    throw std::runtime_error("it was made for another model, with embeddings of " +
                             std::to_string(trial.row_width()) + " numbers and not " +
                             std::to_string(wanted));
  }
  std::ignore = trial.measure(kTrialBudget);
  weightless_ = std::make_unique<MtmdContext>(path_, model_, params_for(/*gpu=*/false), /*weightless=*/true);
}

Projector::~Projector() = default;

bool Projector::bidirectional() const { return mtmd_decode_use_non_causal(weightless_->get(), nullptr); }

std::optional<std::string> Projector::gpu() const {
  ggml_backend_dev_t device = first_gpu(wants_gpu_);
  return device == nullptr ? std::nullopt : std::optional<std::string>(ggml_backend_dev_description(device));
}

std::vector<Chunk> Projector::lay_out(const View& view) {
  const mtmd::input_chunks_ptr chunks = weightless_->prepare(view, {});
  std::vector<Chunk> layout;
  for (const mtmd_input_chunk* chunk : list_of(*chunks)) {
    layout.push_back(is_text(chunk) ? markers_of(chunk) : cells_of(chunk));
  }
  return layout;
}

void Projector::load_weights(const Listener& listener) {
  Listener heard = listener;
  mtmd_context_params params = params_for(wants_gpu_);
  params.n_threads = threads_;
  params.progress_callback = [](float /*fraction*/, void* data) {
    return (*static_cast<Listener*>(data))(0);
  };
  params.progress_callback_user_data = &heard;
  encoder_ = std::make_unique<MtmdContext>(path_, model_, params, /*weightless=*/false);
}

std::vector<std::vector<float>> Projector::encode(std::span<const uint8_t> file, const View& view,
                                                  const Listener& listener) {
  if (file.empty()) throw std::invalid_argument("the picture is empty");
  std::vector<const mtmd_input_chunk*> tiles;
  std::vector<std::vector<float>> rows;
  const MtmdCall call({.on_slice = [&](float fraction) {
    return listener((static_cast<float>(rows.size()) + fraction) / static_cast<float>(tiles.size()));
  }});
  if (!encoder_) load_weights(listener);
  const mtmd::input_chunks_ptr chunks = encoder_->prepare(view, file);
  tiles = list_of(*chunks);
  std::erase_if(tiles, is_text);

  for (const mtmd_input_chunk* tile : tiles) {
    if (!rows.empty() && encoder_->are_twins(*tile, *tiles[rows.size() - 1])) {
      rows.push_back(rows.back());
      continue;
    }
    llama::forget_llama_errors();
    if (mtmd_encode_chunk(encoder_->get(), tile) != 0) llama::throw_llama_error("the encoder failed");
    const float* first = mtmd_get_output_embd(encoder_->get());
    rows.emplace_back(first, first + (mtmd_input_chunk_get_n_tokens(tile) * encoder_->row_width()));
    if (!std::ranges::all_of(rows.back(), [](float value) { return std::isfinite(value); })) {
      throw std::runtime_error("its results are not numbers, so its weights may be damaged");
    }
  }
  return rows;
}

}  // namespace gesso::projector
