#include "models/diffusion_gemma/self_conditioning.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "models/diffusion_gemma/graph_context.h"
#include "sampler/core/logit.h"

namespace gesso::models::diffusion_gemma {
namespace {

// Any colder prediction is as good as certain, and the inverse could overflow.
constexpr double kLeastTemperature = 1e-6;
// Besides those of the transposed embedding.
constexpr size_t kMostTensors = 96;

struct SumShape {
  int64_t peaked_rows = 0;
  // Each nucleus is padded to this many tokens, a power of two.
  int64_t nucleus_size = 0;
  int64_t flat_rows = 0;
  bool has_bans = false;
  double temperature = 1;
};

// The graph of one step's sums. The inputs of a route with no rows are null.
class Sums : public GraphContext {
 public:
  Sums(const Network& network, const TransposedEmbedding& transposed, const SumShape& shape)
      : GraphContext(largest_size(transposed), network.model) {
    const float scale = std::sqrt(static_cast<float>(network.model.width));
    const auto store = [&](Tensor rows, Tensor embeddings) {
      add(api().ggml_set_rows(op().context, network.state.expected_embeddings, embeddings, rows));
    };
    if (shape.peaked_rows > 0) {
      peaked_rows = op().input(GGML_TYPE_I32, shape.peaked_rows);
      store(peaked_rows, op().scale(sum_nuclei(network, shape), scale));
    }
    if (shape.flat_rows > 0) {
      flat_rows = op().input(GGML_TYPE_I32, shape.flat_rows);
      padded_rows = op().input(GGML_TYPE_I32, std::max(shape.flat_rows, transposed.fewest_rows()));
      store(flat_rows,
            rows_of(transposed.mix(op(), probabilities(network, shape), scale), 0, shape.flat_rows));
    }
  }

  static size_t largest_size(const TransposedEmbedding& transposed) {
    return kMostTensors + transposed.largest_graph_size();
  }

  Tensor peaked_rows = nullptr;
  // Every peaked row's first token, then every one's second, and so on.
  Tensor tokens = nullptr;
  Tensor shares = nullptr;
  Tensor flat_rows = nullptr;
  // Those, and then any rows at all.
  Tensor padded_rows = nullptr;
  // For each token 0, or -infinity if it is banned.
  Tensor bans = nullptr;

 private:
  Tensor rows_of(Tensor x, int64_t first, int64_t count) const {
    return api().ggml_view_2d(op().context, x, x->ne[0], count, x->nb[1], first * x->nb[1]);
  }

  Tensor sum_nuclei(const Network& network, const SumShape& shape) {
    tokens = op().input(GGML_TYPE_I32, shape.nucleus_size * shape.peaked_rows);
    shares = op().input(GGML_TYPE_F32, 1, tokens->ne[0]);
    Tensor terms = op().multiply(op().pick_rows(network.weights.embedding, tokens), shares);
    while (terms->ne[1] > shape.peaked_rows) {
      const int64_t half = terms->ne[1] / 2;
      terms = op().add(rows_of(terms, 0, half), rows_of(terms, half, half));
    }
    return terms;
  }

  // The soft cap is 2 cap sigmoid(2 logit / cap) less a constant, which a softmax does not notice. On a CPU
  // that is much quicker than tanh.
  Tensor probabilities(const Network& network, const SumShape& shape) {
    const float cap = network.model.logit_cap;
    Tensor logits = op().pick_rows(network.state.logits, padded_rows);
    Tensor capped = api().ggml_sigmoid(op().context, op().scale(logits, 2 / cap));
    if (shape.has_bans) {
      bans = op().input(GGML_TYPE_F32, network.model.vocabulary_size);
      capped = op().add(capped, bans);
    }
    const auto rate = static_cast<float>(2 * cap / std::max(shape.temperature, kLeastTemperature));
    return api().ggml_soft_max_ext(op().context, capped, /*mask=*/nullptr, rate, /*max_bias=*/0);
  }
};

std::array<SumShape, 2> largest_shapes(const Hyperparameters& model) {
  return {SumShape{.flat_rows = model.canvas_length, .has_bans = true},
          SumShape{.peaked_rows = model.canvas_length, .nucleus_size = sampler::kLargestNucleus}};
}

void set_nuclei(const Sums& sums, const Prediction& prediction, std::span<const int32_t> rows) {
  // The padding is token 0, with no share.
  std::vector<int32_t> tokens(sums.tokens->ne[0]);
  std::vector<float> shares(tokens.size());
  for (size_t index = 0; index < rows.size(); ++index) {
    const sampler::Nucleus& nucleus = prediction.nuclei[rows[index]];
    float held = 0;
    for (const sampler::Chance& chance : nucleus) held += chance.probability;
    for (size_t rank = 0; rank < nucleus.size(); ++rank) {
      tokens[rank * rows.size() + index] = nucleus[rank].token;
      shares[rank * rows.size() + index] = nucleus[rank].probability / held;
    }
  }
  set_input<int32_t>(sums.tokens, tokens);
  set_input<float>(sums.shares, shares);
}

void set_padded(Tensor input, std::vector<int32_t> rows) {
  rows.resize(input->ne[0]);
  set_input<int32_t>(input, rows);
}

void set_bans(Tensor bans, std::span<const int32_t> banned) {
  std::vector<float> offsets(bans->ne[0]);
  for (const int32_t token : banned) {
    if (token < std::ssize(offsets)) offsets[token] = -sampler::kInfinity;
  }
  set_input<float>(bans, offsets);
}

}  // namespace

SelfConditioning::SelfConditioning(const Network& network, int32_t threads)
    : network_(network),
      transposed_(network),
      scheduler_(network.layout.gpu(), threads, Sums::largest_size(transposed_)) {}

void SelfConditioning::load() {
  transposed_.load(scheduler_);
  for (const SumShape& shape : largest_shapes(network_.model))
    scheduler_.reserve(Sums(network_, transposed_, shape).get());
}

void SelfConditioning::pretend(Memory& memory) {
  transposed_.pretend(memory);
  const Memory lasting = memory;
  for (const SumShape& shape : largest_shapes(network_.model)) {
    const Memory working = scheduler_.measure(Sums(network_, transposed_, shape).get());
    memory.ram = std::max(memory.ram, lasting.ram + working.ram);
    memory.vram = std::max(memory.vram, lasting.vram + working.vram);
  }
}

ConditioningCounts SelfConditioning::compute(const Prediction& prediction) {
  std::vector<int32_t> peaked;
  std::vector<int32_t> flat;
  size_t largest = 0;
  size_t tokens = 0;
  for (int32_t row = 0; row < std::ssize(prediction.nuclei); ++row) {
    const size_t size = prediction.nuclei[row].size();
    (size > 0 ? peaked : flat).push_back(row);
    largest = std::max(largest, size);
    tokens += size;
  }

  const Sums sums(network_, transposed_,
                  {.peaked_rows = std::ssize(peaked),
                   .nucleus_size = static_cast<int64_t>(std::bit_ceil(largest)),
                   .flat_rows = std::ssize(flat),
                   .has_bans = !prediction.banned.empty(),
                   .temperature = prediction.temperature});
  scheduler_.prepare(sums.get());
  set_input<int32_t>(sums.peaked_rows, peaked);
  set_input<int32_t>(sums.flat_rows, flat);
  if (sums.padded_rows != nullptr) set_padded(sums.padded_rows, flat);
  if (sums.tokens != nullptr) set_nuclei(sums, prediction, peaked);
  if (sums.bans != nullptr) set_bans(sums.bans, prediction.banned);
  scheduler_.compute(sums.get());
  return {.peaked_rows = static_cast<int32_t>(peaked.size()),
          .flat_rows = static_cast<int32_t>(flat.size()),
          .tokens = static_cast<int32_t>(tokens)};
}

}  // namespace gesso::models::diffusion_gemma
