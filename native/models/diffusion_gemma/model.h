#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "llama/tensor_source.h"
#include "models/diffusion_gemma/graph.h"
#include "models/diffusion_gemma/network.h"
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
  [[nodiscard]] int32_t threads() const { return threads_; }
  [[nodiscard]] int32_t length() const { return length_; }

  void encode(std::span<const int32_t> tokens);
  [[nodiscard]] bool truncate(int32_t length);
  void denoise(std::span<const int32_t> canvas, std::optional<double> previous_temperature);

  // The last denoise's logits, as addresses for router(). They are valid until the next pass.
  [[nodiscard]] std::span<const sampler::Row> rows() const;
  [[nodiscard]] sampler::Router& router() { return router_; }

 private:
  void check(std::span<const int32_t> tokens, int32_t most, const std::string& what) const;
  void run(Mode mode, std::span<const int32_t> tokens, std::optional<double> previous_temperature);
  const Graph& graph_for(const GraphShape& shape);
  void describe(Ring& ring, const Pass& pass, const RingInputs& inputs);

  int32_t threads_;
  Network network_;
  Scheduler scheduler_;
  // The last pass's. Every step of a canvas after the first has the same shape.
  std::optional<Graph> graph_;

  int32_t length_ = 0;
  // How many rows of logits belong to the present prefix.
  int32_t denoised_rows_ = 0;
  std::vector<uint16_t> mask_;
  llama::TensorSource logits_;
  sampler::Router router_{&logits_};
  // One for each position of the longest canvas.
  std::vector<sampler::Row> rows_;
};

}  // namespace gesso::models::diffusion_gemma
