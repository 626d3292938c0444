#include "models/diffusion_gemma/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace gesso::models::diffusion_gemma {
namespace {

constexpr int32_t kMostThreads = 512;
// Any colder prediction is as good as certain, and the inverse could overflow.
constexpr double kLeastTemperature = 1e-6;

int32_t checked_threads(int32_t threads) {
  if (threads >= 1 && threads <= kMostThreads) return threads;
  throw std::invalid_argument("the number of threads must be from 1 to " + std::to_string(kMostThreads));
}

// The passes that need the most memory: the longest of each kind, at the end of a full context.
std::array<GraphShape, 3> largest_shapes(const Network& network) {
  const auto last = [&](Mode mode, int32_t count, bool self_conditioned) {
    return shape_of(network, {mode, network.layout.context_length() - count, count}, self_conditioned);
  };
  const int32_t canvas = network.model.canvas_length;
  return {last(Mode::kDecoder, canvas, true), last(Mode::kDecoder, canvas, false),
          last(Mode::kEncoder, network.layout.batch_size(), false)};
}

template <typename Element>
void set_input(Tensor input, std::span<const Element> values) {
  if (input->buffer != nullptr) api().ggml_backend_tensor_set(input, values.data(), 0, values.size_bytes());
}

}  // namespace

Model::Model(const std::string& path, const LayoutOptions& layout, int32_t threads,
             const std::function<void(float)>& on_progress)
    : threads_(checked_threads(threads)),
      network_(GgufFile(path), layout),
      scheduler_(network_.layout.gpu(), threads, Graph::largest_size(network_.model)),
      logits_(network_.state.logits) {
  network_.store.load(on_progress);
  network_.state.allocate();
  for (const GraphShape& shape : largest_shapes(network_)) scheduler_.reserve(Graph(network_, shape).get());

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
  run(Mode::kEncoder, tokens, std::nullopt);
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

void Model::denoise(std::span<const int32_t> canvas, std::optional<double> previous_temperature) {
  check(canvas, hyperparameters().canvas_length, "A canvas");
  if (previous_temperature && (*previous_temperature <= 0 || !std::isfinite(*previous_temperature))) {
    throw std::invalid_argument("The previous temperature must be above 0.");
  }
  if (previous_temperature && denoised_rows_ != std::ssize(canvas)) {
    throw std::invalid_argument("There is no previous step on this canvas to condition on.");
  }
  run(Mode::kDecoder, canvas, previous_temperature);
  denoised_rows_ = static_cast<int32_t>(canvas.size());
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

void Model::run(Mode mode, std::span<const int32_t> tokens, std::optional<double> previous_temperature) {
  denoised_rows_ = 0;
  const Pass pass{mode, length_, static_cast<int32_t>(tokens.size())};
  const Graph& graph = graph_for(shape_of(network_, pass, previous_temperature.has_value()));
  const GraphInputs& inputs = graph.inputs();

  std::vector<int32_t> positions(tokens.size());
  std::iota(positions.begin(), positions.end(), pass.start);
  set_input(inputs.tokens, tokens);
  set_input<int32_t>(inputs.positions, positions);
  describe(network_.state.sliding_ring, pass, inputs.sliding);
  describe(network_.state.global_ring, pass, inputs.global);
  if (previous_temperature) {
    const auto inverse = static_cast<float>(1 / std::max(*previous_temperature, kLeastTemperature));
    set_input<float>(inputs.inverse_temperature, {&inverse, 1});
  }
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
