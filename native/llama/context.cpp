#include "llama/context.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "llama/draft_graph.h"
#include "llama/turns.h"

namespace gesso::llama {
namespace {

llama_state_seq_flags flags_of(Context::Part part) {
  return part == Context::Part::kRunning ? LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY : 0;
}

// A hybrid follows its attention cache, which is unified. DeepSeek V4 keeps one for each sequence regardless.
bool allows_gaps(const Model& model) {
  std::array<char, 64> architecture{};
  api().llama_model_meta_val_str(model.get(), "general.architecture", architecture.data(),
                                 architecture.size());
  return api().llama_model_is_hybrid(model.get()) &&
         !std::string_view(architecture.data()).starts_with("deepseek4");
}

// Every sequence has a row, and the drafts of a step share two sequences' worth.
int32_t most_outputs(const ContextOptions& options) {
  return std::min({options.batch_size, options.sequences * options.outputs_per_sequence,
                   options.sequences + 2 * options.outputs_per_sequence});
}

BatchLimits batch_limits(const Model& model, const ContextOptions& options) {
  return {.tokens = options.batch_size,
          .sequences = options.sequences,
          .outputs_per_sequence = options.outputs_per_sequence,
          .outputs = most_outputs(options),
          .lockstep = model.has_recurrent_state(),
          .allows_gaps = allows_gaps(model),
          .takes_states = options.head && options.head->mtp};
}

llama_context_params context_params(const ContextOptions& options) {
  if (options.sequences < 1 || options.outputs_per_sequence < 1 || options.threads < 1 ||
      options.batch_size < std::max(options.sequences, 2) || options.length < options.batch_size) {
    throw std::invalid_argument("A context needs a sequence, an output, a thread, and a batch that fits it.");
  }
  llama_context_params params = api().llama_context_default_params();
  params.n_ctx = options.length;
  // One batch is one micro-batch, and a unified cache does not split it by sequence.
  params.n_batch = params.n_ubatch = options.batch_size;
  params.kv_unified = true;
  params.n_seq_max = options.sequences;
  params.n_outputs_max_per_seq = options.outputs_per_sequence;
  params.n_outputs_max = most_outputs(options);
  if (options.bidirectional) params.attention_type = LLAMA_ATTENTION_TYPE_NON_CAUSAL;
  params.type_k = options.precise_cache ? GGML_TYPE_F32 : options.key_type;
  params.type_v = options.precise_cache ? GGML_TYPE_F32 : options.value_type;
  params.swa_full = false;
  params.n_rs_seq = options.rollback;
  if (options.head) {
    params.ctx_other = options.head->target->get();
    if (options.head->mtp) params.ctx_type = LLAMA_CONTEXT_TYPE_MTP;
  }
  params.moe_cache_size = options.expert_cache_bytes;
  return params;
}

}  // namespace

Context::Context(std::shared_ptr<const Model> model, const ContextOptions& options)
    : model_(std::move(model)),
      is_head_(options.head.has_value()),
      wanted_tokens_(model_->vocabulary_size()),
      scored_tokens_(wanted_tokens_),
      tap_(options.sequences,
           is_head_ ? std::bind_front(&Context::trim_head_graph, this) : LogitsTap::Edit()),
      context_(model_->open_context(context_params(options), options.threads, options.flash_attention)),
      batch_(context_.get(), batch_limits(*model_, options)) {
  const bool encodes = api().llama_model_has_encoder(model_->get()) && !is_head_;
  if (encodes || (!has_cache() && !options.bidirectional)) {
    throw std::runtime_error("it is an embedding or encoder model, not one that continues text");
  }
  apply_adapters(*model_, context_.get(), options.adapters);
  if (options.states) states_.emplace(*model_, context_.get(), *options.states);
  copy_reason_ =
      options.copy_logits ? "copying was asked for" : start_tap(options.head ? options.head->row_width : 0);
  if (copy_reason_) tap_.detach(context_.get());
  overlaps_ = tap_.home() == sampler::Home::kCuda;
}

// The tap leans on an experimental API, so it is trusted only once it has shown the very bits of the copy.
std::optional<std::string> Context::start_tap(int32_t row_width) {
  if (!has_cache()) return "llama.cpp always copies them for this architecture";
  const int32_t count = std::min(batch_.limits().outputs_per_sequence, 2);
  const int32_t size = model_->vocabulary_size();
  const std::array<int32_t, 2> tokens{size / 3, size / 2};
  // Some heads have a row of logits for every token, asked for or not.
  const size_t length = is_head_ ? count : tokens.size();
  const std::vector<float> rows(length * row_width, 1);
  const std::array<Run, 1> probe{{{.sequence = 0,
                                   .position = 0,
                                   .tokens = std::span(tokens).first(length),
                                   .outputs = count,
                                   .embeddings = rows}}};
  const auto run_probe = [&] {
    forward(probe);
    api().llama_memory_clear(api().llama_get_memory(context_.get()), /*data=*/false);
  };

  run_probe();
  const float* logits = copied_logits();
  const std::vector<float> expected(logits, logits + (static_cast<size_t>(count) * size));

  if (!tap_.attach(context_.get())) return "llama.cpp refused to show where it writes them";
  run_probe();
  if (auto obstacle = tap_.obstacle()) return obstacle;
  if (auto obstacle = router_.obstacle()) return obstacle;
  const sampler::Row all{tap_.rows(count, size), count * size, sampler::Format::kF32};
  if (all.data == nullptr || std::memcmp(router_.fetch({&all, 1}).front().data, expected.data(),
                                         expected.size() * sizeof(float)) != 0) {
    return "in a self-test, the logits read in place differed from the copy";
  }
  return std::nullopt;
}

ggml_tensor* Context::trim_head_graph(ggml_context* context, ggml_cgraph* graph, ggml_tensor* logits) {
  ggml_tensor* cut = llama::cut_vocabulary(context, graph, logits, wanted_tokens_);
  scored_tokens_ = cut == logits ? model_->vocabulary_size() : wanted_tokens_;
  if (pass_outputs_ == 0) keep_cache_writes(graph);
  return cut;
}

void Context::cut_vocabulary(int32_t tokens) {
  if (!is_head_ || tokens < 1) throw std::invalid_argument("Only a head scores fewer tokens.");
  wanted_tokens_ = tokens;
}

void Context::forward(std::span<const Run> runs) {
  finish();
  tap_.defer(nullptr);
  revocable_.clear();
  pass_tokens_ = 0;
  pass_outputs_ = count_outputs(runs);
  const Turn turn;
  batch_.submit(runs);
  for (const Run& run : runs) {
    pass_tokens_ += static_cast<int32_t>(run.tokens.size());
    revocable_.push_back(run.sequence);
  }
  if (overlaps_ && pass_outputs_ > 0) return tap_.defer(context_.get());
  api().llama_synchronize(context_.get());
}

double Context::finish() {
  tap_.await();
  return tap_.awaited_ms();
}

const float* Context::copied_logits() const {
  const float* logits = api().llama_get_logits(context_.get());
  if (logits == nullptr) throw std::runtime_error("the model produces no logits");
  return logits;
}

void Context::decode(std::span<const Run> runs) {
  launch(runs);
  finish();
}

void Context::launch(std::span<const Run> runs) {
  rows_.clear();
  forward(runs);
  const int32_t count = count_outputs(runs);
  if (count == 0) return;

  const int32_t size = model_->vocabulary_size();
  const float* logits = copy_reason_ ? copied_logits() : tap_.rows(count, size);
  if (logits == nullptr) throw std::runtime_error("llama.cpp split the step, and its logits are lost.");
  for (int64_t row = 0; row < count; ++row) {
    rows_.push_back({.data = logits + (row * size), .size = size, .format = sampler::Format::kF32});
  }
}

void Context::encode(std::span<const float> embeddings, int32_t count) {
  finish();
  rows_.clear();
  pass_tokens_ = pass_outputs_ = 0;
  batch_.encode(embeddings, count);
  pass_tokens_ = pass_outputs_ = count;
}

size_t Context::states_size() const {
  if (!states_) throw std::invalid_argument("The context gives out no hidden states.");
  return states_->width() * (states_->outputs_only() && pass_tokens_ > 0 ? pass_outputs_ : pass_tokens_);
}

void Context::read_states(std::span<float> rows) {
  if (rows.size() != states_size()) throw std::invalid_argument("The pass has another number of states.");
  finish();
  if (states_ && !rows.empty()) states_->read(rows);
}

int32_t Context::rollback() const { return static_cast<int32_t>(api().llama_n_rs_seq(context_.get())); }

bool Context::has_cache() const { return api().llama_get_memory(context_.get()) != nullptr; }

bool Context::needs_checkpoints() const {
  return model_->has_recurrent_state() || model_->sliding_window() > 0;
}

// llama.cpp would let a sliding window rewind past what it still holds, and attend to a hole. That only makes
// a head guess worse.
bool Context::can_rewind(llama_seq_id sequence, int32_t length) const {
  if (is_head_) return true;
  if (model_->has_recurrent_state()) return std::ranges::find(revocable_, sequence) != revocable_.end();
  const int32_t window = model_->sliding_window();
  return window == 0 || api().llama_memory_seq_pos_min(api().llama_get_memory(context_.get()), sequence) <=
                            std::max(0, length - window);
}

bool Context::truncate(int32_t sequence, int32_t length) {
  llama_memory_t memory = api().llama_get_memory(context_.get());
  const llama_seq_id id = checked(sequence);
  if (memory == nullptr) return length == 0;
  const bool rewinds = length > 0 && length <= api().llama_memory_seq_pos_max(memory, id);
  if ((rewinds && !can_rewind(id, length)) || !api().llama_memory_seq_rm(memory, id, length, -1))
    return false;
  std::erase(revocable_, id);
  return true;
}

void Context::share(int32_t source, int32_t target) {
  revocable_.clear();
  api().llama_memory_seq_cp(api().llama_get_memory(context_.get()), checked(source), checked(target), -1, -1);
}

size_t Context::saved_size(int32_t sequence, Part part) {
  return api().llama_state_seq_get_size_ext(context_.get(), checked(sequence), flags_of(part));
}

bool Context::save(int32_t sequence, Part part, std::span<uint8_t> state) {
  return api().llama_state_seq_get_data_ext(context_.get(), state.data(), state.size(), checked(sequence),
                                            flags_of(part)) == state.size();
}

bool Context::load(int32_t sequence, Part part, std::span<const uint8_t> state) {
  std::erase(revocable_, sequence);
  return api().llama_state_seq_set_data_ext(context_.get(), state.data(), state.size(), checked(sequence),
                                            flags_of(part)) == state.size();
}

llama_seq_id Context::checked(int32_t sequence) {
  finish();
  if (sequence < 0 || sequence >= batch_.limits().sequences) {
    throw std::invalid_argument("The context has no such sequence.");
  }
  return sequence;
}

}  // namespace gesso::llama
