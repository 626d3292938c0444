#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "llama/adapters.h"
#include "llama/batch.h"
#include "llama/logits_tap.h"
#include "llama/model.h"
#include "sampler/core/row.h"
#include "sampler/router.h"

namespace gesso::llama {

struct ContextOptions {
  // In tokens, shared by all sequences.
  int32_t length;
  int32_t batch_size;
  int32_t sequences;
  int32_t outputs_per_sequence;
  int32_t threads;
  // Unset leaves the choice to llama.cpp.
  std::optional<bool> flash_attention;
  bool copy_logits;
  // Whether keys and values are cached as 32-bit floats, and not as 16-bit ones.
  bool precise_cache = false;
  // How they are cached otherwise.
  ggml_type key_type = GGML_TYPE_F16;
  ggml_type value_type = GGML_TYPE_F16;
  // Whether the tokens of a step see each other, as a diffusion model's do.
  bool bidirectional = false;
  // The room on the GPU for copies of experts that lie in main memory.
  size_t expert_cache_bytes = 0;
  std::vector<Adapter> adapters = {};
};

// A model's working memory for some sequences, and the forward pass over them. One thread uses it.
class Context {
 public:
  // Runs two short decodes, which test the tap and warm the weights.
  Context(std::shared_ptr<const Model> model, const ContextOptions& options);

  // One forward pass. Returns when the logits are ready.
  void decode(std::span<const Run> runs);

  // The same, but where overlaps() a pass with outputs is only queued, so that the router can queue its
  // kernels behind it. Whatever needs that pass waits for it.
  void launch(std::span<const Run> runs);
  [[nodiscard]] bool overlaps() const { return overlaps_; }
  // Waits for the last pass. Returns the milliseconds spent waiting for it since launch() returned.
  double finish();

  // The rows of the last decode, valid until the next. They may be in a GPU's memory: only router() reads
  // them.
  [[nodiscard]] std::span<const sampler::Row> rows() const { return rows_; }
  [[nodiscard]] sampler::Router& router() { return router_; }

  // Why logits are copied, or nothing when they are read in place.
  [[nodiscard]] const std::optional<std::string>& copy_reason() const { return copy_reason_; }

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] const BatchLimits& limits() const { return batch_.limits(); }

  // Without one, each step starts from nothing.
  [[nodiscard]] bool has_cache() const;

  // Whether `truncate` can fail, so that checkpoints are worth taking.
  [[nodiscard]] bool needs_checkpoints() const;

  // Keeps the first `length` tokens of a sequence. Returns false, having changed nothing, where a recurrent
  // state or a sliding window has moved past that point. A length of 0 always succeeds.
  [[nodiscard]] bool truncate(int32_t sequence, int32_t length);

  // The part of a sequence that `truncate` cannot rewind. Restore it, then truncate to where it was taken.
  [[nodiscard]] std::vector<uint8_t> checkpoint(int32_t sequence);
  [[nodiscard]] bool restore(int32_t sequence, std::span<const uint8_t> checkpoint);

  // Lets an empty sequence use the cells of another. It needs a checkpoint of its own, where those are
  // needed.
  void share(int32_t source, int32_t target);

  // All that a sequence holds. `save` takes `saved_size` bytes; a `load` that fails may leave a part behind.
  [[nodiscard]] size_t saved_size(int32_t sequence);
  [[nodiscard]] bool save(int32_t sequence, std::span<uint8_t> state);
  [[nodiscard]] bool load(int32_t sequence, std::span<const uint8_t> state);

 private:
  std::optional<std::string> start_tap();
  void forward(std::span<const Run> runs);
  [[nodiscard]] const float* copied_logits() const;
  // Every use of a sequence passes through here, and so waits for the last pass.
  [[nodiscard]] llama_seq_id checked(int32_t sequence);

  std::shared_ptr<const Model> model_;
  LogitsTap tap_;
  sampler::Router router_{&tap_};
  Owned<llama_context> context_;
  Batch batch_;
  std::optional<std::string> copy_reason_;
  bool overlaps_ = false;
  std::vector<sampler::Row> rows_;
};

}  // namespace gesso::llama
