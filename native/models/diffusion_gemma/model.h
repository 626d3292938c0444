#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "llama/tensor_source.h"
#include "models/cuda/products.h"
#include "models/diffusion_gemma/graph.h"
#include "models/diffusion_gemma/network.h"
#include "models/diffusion_gemma/self_conditioning.h"
#include "models/ggml/scheduler.h"
#include "sampler/core/row.h"
#include "sampler/router.h"

namespace gesso::models::diffusion_gemma {

// DiffusionGemma with the cache of one sequence. main/engine/process/addon/diffusion-gemma.ts describes each
// call. A call that is refused throws and changes nothing.
class Model {
 public:
  // Takes all the memory that it will need. `on_progress` is given a fraction from 0 to 1.
  Model(const std::string& path, const LayoutOptions& layout, int32_t threads,
        const std::function<void(float)>& on_progress);

  // What the constructor would take, from the header alone.
  static Memory estimate(const std::string& path, const LayoutOptions& layout);

  [[nodiscard]] const Hyperparameters& hyperparameters() const { return network_.model; }
  [[nodiscard]] const Layout& layout() const { return network_.layout; }
  [[nodiscard]] const State& state() const { return network_.state; }
  [[nodiscard]] const cuda::Products& products() const { return products_; }
  [[nodiscard]] int32_t threads() const { return threads_; }
  [[nodiscard]] int32_t length() const { return length_; }

  void encode(std::span<const int32_t> tokens);
  [[nodiscard]] bool truncate(int32_t length);
  ConditioningCounts denoise(std::span<const int32_t> canvas, std::optional<double> previous_temperature);
  // Keeps what a reduction of rows() has found, for the next step.
  void remember(const sampler::Canvas& canvas, std::span<const sampler::CanvasCell> cells);

  // The last denoise's logits, before the soft cap, as addresses for router(). They are valid until the next
  // pass.
  [[nodiscard]] std::span<const sampler::Row> rows() const;
  [[nodiscard]] sampler::Router& router() { return router_; }

 private:
  void check(std::span<const int32_t> tokens, int32_t most, const std::string& what) const;
  ConditioningCounts condition(int32_t count, std::optional<double> previous_temperature);
  void run(Mode mode, std::span<const int32_t> tokens);
  const Graph& graph_for(const GraphShape& shape);
  void describe(Ring& ring, const Pass& pass, const RingInputs& inputs);

  int32_t threads_;
  Network network_;
  Scheduler scheduler_;
  cuda::Products products_{scheduler_.gpu_backend()};
  SelfConditioning self_conditioning_;
  // The last pass's. The steps of a canvas share it.
  std::optional<Graph> graph_;

  int32_t length_ = 0;
  // How many rows of logits belong to the present prefix.
  int32_t denoised_rows_ = 0;
  // What is known of those rows.
  Prediction prediction_;
  std::vector<uint16_t> mask_;
  llama::TensorSource logits_;
  sampler::Router router_{&logits_};
  // One for each position of the longest canvas.
  std::vector<sampler::Row> rows_;
};

}  // namespace gesso::models::diffusion_gemma
