#include "models/diffusion_gemma/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace gesso::models::diffusion_gemma {
namespace {

constexpr int32_t kMostThreads = 512;

int32_t checked_threads(int32_t threads) {
  if (threads >= 1 && threads <= kMostThreads) return threads;
  throw std::invalid_argument("the number of threads must be from 1 to " + std::to_string(kMostThreads));
}

// The passes that need the most memory: the longest of each kind, at the end of a full context.
std::array<GraphShape, 2> largest_shapes(const Network& network) {
  const auto last = [&](Mode mode, int32_t count) {
    return shape_of(network, {mode, network.layout.context_length() - count, count});
  };
  return {last(Mode::kDecoder, network.model.canvas_length),
          last(Mode::kEncoder, network.layout.batch_size())};
}

}  // namespace

Model::Model(const std::string& path, const LayoutOptions& layout, int32_t threads,
             const std::function<void(float)>& on_progress)
    : threads_(checked_threads(threads)),
      network_(GgufFile(path), layout),
      scheduler_(network_.layout.gpu(), threads, Graph::largest_size(network_.model)),
      self_conditioning_(network_, threads),
      logits_(network_.state.logits) {
  network_.store.load(on_progress);
  network_.state.allocate();
  self_conditioning_.load();
  for (const GraphShape& shape : largest_shapes(network_)) {
    const Graph graph(network_, shape);
    scheduler_.reserve(graph.get());
    products_.reserve(*graph.get());
  }

  const int32_t size = hyperparameters().vocabulary_size;
  for (int64_t row = 0; row < hyperparameters().canvas_length; ++row) {
    rows_.push_back({static_cast<const float*>(logits_.address()) + row * size, size, sampler::Format::kF32});
  }
}

Memory Model::estimate(const std::string& path, const LayoutOptions& layout) {
  Network network(GgufFile(path), layout);
  Memory lasting;
  network.store.pretend(lasting);
  network.state.pretend(lasting);
  SelfConditioning(network, 1).pretend(lasting);
  const auto home = llama::home_of(api().ggml_backend_dev_buffer_type(network.layout.head_device()));
  if (home == sampler::Home::kOpaque) lasting.ram += api().ggml_nbytes(network.state.logits);

  Scheduler scheduler(network.layout.gpu(), 1, Graph::largest_size(network.model));
  Memory peak;
  for (const GraphShape& shape : largest_shapes(network)) {
    const Memory working = scheduler.measure(Graph(network, shape).get());
    const size_t mask_bytes = sizeof(uint16_t) * shape.count * shape.global_cells;
    peak.ram = std::max(peak.ram, lasting.ram + working.ram + mask_bytes);
    peak.vram = std::max(peak.vram, lasting.vram + working.vram);
  }
  return peak;
}

void Model::encode(std::span<const int32_t> tokens) {
  check(tokens, layout().batch_size(), "A batch");
  run(Mode::kEncoder, tokens);
  length_ += static_cast<int32_t>(tokens.size());
}

bool Model::truncate(int32_t length) {
  if (length < 0 || length > length_) {
    throw std::invalid_argument("Cannot keep " + std::to_string(length) + " tokens of " +
                                std::to_string(length_) + ".");
  }
  Ring& ring = network_.state.sliding_ring;
  if (!ring.can_rewind(length)) return false;
  ring.rewind(length);
  if (length < length_) denoised_rows_ = 0;
  length_ = length;
  return true;
}

ConditioningCounts Model::denoise(std::span<const int32_t> canvas,
                                  std::optional<double> previous_temperature) {
  check(canvas, hyperparameters().canvas_length, "A canvas");
  if (previous_temperature && (*previous_temperature <= 0 || !std::isfinite(*previous_temperature))) {
    throw std::invalid_argument("The previous temperature must be above 0.");
  }
  if (previous_temperature && denoised_rows_ == 0) {
    throw std::invalid_argument("There is no previous step on this canvas to condition on.");
  }
  const auto count = static_cast<int32_t>(canvas.size());
  const ConditioningCounts counts = condition(count, previous_temperature);
  run(Mode::kDecoder, canvas);
  denoised_rows_ = count;
  return counts;
}

ConditioningCounts Model::condition(int32_t count, std::optional<double> previous_temperature) {
  Prediction prediction = std::exchange(prediction_, {});
  if (!previous_temperature || count > denoised_rows_) network_.state.clear_expected_embeddings();
  if (!previous_temperature) return {};
  // A nucleus holds only at the temperature that it was found at.
  if (prediction.temperature != *previous_temperature) prediction.nuclei.clear();
  prediction.temperature = *previous_temperature;
  prediction.nuclei.resize(std::min(count, denoised_rows_));
  return self_conditioning_.compute(prediction);
}

void Model::remember(const sampler::Canvas& canvas, std::span<const sampler::CanvasCell> cells) {
  prediction_ = {.temperature = canvas.untempered ? 1 : canvas.temperature,
                 .banned = {canvas.banned.begin(), canvas.banned.end()}};
  for (const sampler::CanvasCell& cell : cells) prediction_.nuclei.push_back(cell.nucleus);
}

std::span<const sampler::Row> Model::rows() const {
  if (denoised_rows_ == 0)
    throw std::logic_error("No canvas has been denoised since the prefix last changed.");
  return std::span(rows_).first(denoised_rows_);
}

void Model::check(std::span<const int32_t> tokens, int32_t most, const std::string& what) const {
  const std::string count = std::to_string(tokens.size());
  if (tokens.empty() || std::ssize(tokens) > most) {
    throw std::invalid_argument(what + " holds 1 to " + std::to_string(most) + " tokens, and this has " +
                                count + ".");
  }
  if (length_ + std::ssize(tokens) > layout().context_length()) {
    throw std::length_error(what + " of " + count + " tokens after " + std::to_string(length_) +
                            " does not fit a context of " + std::to_string(layout().context_length()) + ".");
  }
  for (const int32_t token : tokens) {
    if (token < 0 || token >= hyperparameters().vocabulary_size) {
      throw std::invalid_argument("The token " + std::to_string(token) + " is not in the vocabulary.");
    }
  }
}

void Model::run(Mode mode, std::span<const int32_t> tokens) {
  denoised_rows_ = 0;
  const Pass pass{mode, length_, static_cast<int32_t>(tokens.size())};
  const Graph& graph = graph_for(shape_of(network_, pass));
  const GraphInputs& inputs = graph.inputs();

  std::vector<int32_t> positions(tokens.size());
  std::iota(positions.begin(), positions.end(), pass.start);
  set_input(inputs.tokens, tokens);
  set_input<int32_t>(inputs.positions, positions);
  describe(network_.state.sliding_ring, pass, inputs.sliding);
  describe(network_.state.global_ring, pass, inputs.global);
  scheduler_.compute(graph.get());
}

const Graph& Model::graph_for(const GraphShape& shape) {
  if (graph_ && graph_->shape() == shape) return *graph_;
  // It is kept only once it has its memory.
  graph_.reset();
  Graph graph(network_, shape);
  scheduler_.prepare(graph.get());
  return graph_.emplace(std::move(graph));
}

void Model::describe(Ring& ring, const Pass& pass, const RingInputs& inputs) {
  set_input<int64_t>(inputs.cells, ring.claim(pass));
  ring.write_mask(pass, mask_);
  set_input<uint16_t>(inputs.mask, mask_);
}

}  // namespace gesso::models::diffusion_gemma
