#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "llama/adapters.h"
#include "llama/batch.h"
#include "llama/hidden_states.h"
#include "llama/logits_tap.h"
#include "llama/model.h"
#include "sampler/core/row.h"
#include "sampler/router.h"

namespace gesso::llama {

class Context;

// What makes a context that of a draft head: a drafter that reads its target's hidden states.
struct HeadOptions {
  // It outlives the head, which may use its weights and its cache.
  const Context* target;
  // Whether to run the model's layers for multi-token prediction, and not its main ones.
  bool mtp;
  // The width of the row that comes with each token, or 0 if tokens come alone.
  int32_t row_width;
};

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
  // How many tokens of a pass a recurrent state can take back. Each costs a copy of every sequence's state.
  int32_t rollback = 0;
  std::optional<StateOptions> states = std::nullopt;
  std::optional<HeadOptions> head = std::nullopt;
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

  // The hidden states of the last pass, row after row, where the options asked for them.
  [[nodiscard]] size_t states_size() const;
  void read_states(std::span<float> rows);

  // A pass of the model's encoder, whose results are then the hidden states.
  void encode(std::span<const float> embeddings, int32_t count);

  // From its next graph on, a head scores only this many of the first tokens, where its graph allows that.
  void cut_vocabulary(int32_t tokens);
  // How many tokens the last graph scored.
  [[nodiscard]] int32_t scored_tokens() const { return scored_tokens_; }

  // Why logits are copied, or nothing when they are read in place.
  [[nodiscard]] const std::optional<std::string>& copy_reason() const { return copy_reason_; }

  [[nodiscard]] llama_context* get() const { return context_.get(); }
  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] const BatchLimits& limits() const { return batch_.limits(); }

  // Without one, each step starts from nothing.
  [[nodiscard]] bool has_cache() const;

  // Whether `truncate` can fail, so that checkpoints are worth taking.
  [[nodiscard]] bool needs_checkpoints() const;

  // How many tokens a recurrent state can take back, once, straight after a pass of at most one more.
  [[nodiscard]] int32_t rollback() const;

  // Keeps the first `length` tokens of a sequence. Returns false, having changed nothing, where a recurrent
  // state or a sliding window has moved past that point. A length of 0 always succeeds.
  [[nodiscard]] bool truncate(int32_t sequence, int32_t length);

  // Lets an empty sequence use the cells of another. It needs a checkpoint of its own, where those are
  // needed.
  void share(int32_t source, int32_t target);

  enum class Part : uint8_t {
    kWhole,
    // A checkpoint: what `truncate` cannot rewind. Load it, then truncate to where it was saved.
    kRunning,
  };
  // `save` takes `saved_size` bytes. A `load` that fails may leave something behind.
  [[nodiscard]] size_t saved_size(int32_t sequence, Part part);
  [[nodiscard]] bool save(int32_t sequence, Part part, std::span<uint8_t> state);
  [[nodiscard]] bool load(int32_t sequence, Part part, std::span<const uint8_t> state);

 private:
  std::optional<std::string> start_tap(int32_t row_width);
  ggml_tensor* trim_head_graph(ggml_context* context, ggml_cgraph* graph, ggml_tensor* logits);
  [[nodiscard]] bool can_rewind(llama_seq_id sequence, int32_t length) const;
  void forward(std::span<const Run> runs);
  [[nodiscard]] const float* copied_logits() const;
  // Every use of a sequence passes through here, and so waits for the last pass.
  [[nodiscard]] llama_seq_id checked(int32_t sequence);

  std::shared_ptr<const Model> model_;
  bool is_head_;
  int32_t wanted_tokens_;
  int32_t scored_tokens_;
  // The sizes of the last pass.
  int32_t pass_tokens_ = 0;
  int32_t pass_outputs_ = 0;
  // The sequences whose snapshots are still those of their last pass. llama.cpp would also roll back others,
  // to a state that may be a neighbour's.
  std::vector<llama_seq_id> revocable_;
  LogitsTap tap_;
  sampler::Router router_{&tap_};
  Owned<llama_context> context_;
  Batch batch_;
  std::optional<HiddenStates> states_;
  std::optional<std::string> copy_reason_;
  bool overlaps_ = false;
  std::vector<sampler::Row> rows_;
};

}  // namespace gesso::llama
