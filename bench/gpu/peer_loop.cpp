#include "peer_loop.h"

#include <chrono>
#include <memory>
#include <stdexcept>
#include <vector>

#include "../../tests/native/peer/llama_chain.h"
#include "binding/arguments.h"
#include "binding/model_binding.h"
#include "llama/model.h"

#define LLAMA(name) reinterpret_cast<decltype(&::llama_##name)>(runtime::find_function("llama_" #name))

namespace gesso::bench {
namespace {

using binding::to_integer;
using runtime::api;

class PeerLoop : public Napi::ObjectWrap<PeerLoop> {
 public:
  // Takes a model and our ContextOptions, and sets the context up as ours is.
  explicit PeerLoop(const Napi::CallbackInfo& info)
      : ObjectWrap(info), model_(binding::to_model(info[0])), context_(nullptr, api().llama_free) {
    const auto options = info[1].As<Napi::Object>();
    llama_context_params params = api().llama_context_default_params();
    params.n_ctx = to_integer(options.Get("length"));
    params.n_batch = params.n_ubatch = to_integer(options.Get("batchSize"));
    params.n_seq_max = params.n_outputs_max = to_integer(options.Get("sequences"));
    params.n_threads = params.n_threads_batch = to_integer(options.Get("threads"));
    params.kv_unified = true;
    params.no_perf = true;
    context_.reset(api().llama_init_from_model(model_->get(), params));
    if (!context_) throw std::runtime_error("llama.cpp could not create its context.");
  }

  // Begins replies to a prompt, given the settings, their number, and whether the chain joins the graph.
  void start(const Napi::CallbackInfo& info) {
    const auto prompt = binding::view_of<int32_t>(info[0], napi_int32_array);
    const int32_t replies = to_integer(info[2]);
    release_chains();
    api().llama_memory_clear(api().llama_get_memory(context_.get()), /*data=*/false);
    for (int32_t sequence = 0; sequence < replies; ++sequence) {
      for (size_t at = 0; at + 1 < prompt.size(); ++at)
        add(prompt[at], static_cast<int32_t>(at), sequence, false);
      decode();
    }
    for (int32_t sequence = 0; sequence < replies; ++sequence) {
      chains_.emplace_back(info[1].As<Napi::Object>(), model_->vocabulary_size(), prompt, model_->vocab());
      if (info[3].ToBoolean()) api().llama_set_sampler(context_.get(), sequence, chains_.back().get());
    }
    position_ = static_cast<int32_t>(prompt.size()) - 1;
    last_.assign(replies, prompt.back());
  }

  // One token for each reply. Returns the milliseconds that the host's part of the sampling took.
  Napi::Value step(const Napi::CallbackInfo& info) {
    static const auto sample = LLAMA(sampler_sample);
    const auto replies = static_cast<int32_t>(last_.size());
    for (int32_t sequence = 0; sequence < replies; ++sequence)
      add(last_[sequence], position_, sequence, true);
    ++position_;
    decode();
    const auto started = std::chrono::steady_clock::now();
    for (int32_t row = 0; row < replies; ++row) last_[row] = sample(chains_[row].get(), context_.get(), row);
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - started;
    return Napi::Number::New(info.Env(), taken.count());
  }

  void close(const Napi::CallbackInfo& /*info*/) {
    context_.reset();
    chains_.clear();
    model_.reset();
  }

 private:
  void release_chains() {
    for (size_t index = 0; index < chains_.size(); ++index)
      api().llama_set_sampler(context_.get(), static_cast<llama_seq_id>(index), nullptr);
    chains_.clear();
  }

  void add(llama_token token, llama_pos position, llama_seq_id sequence, bool output) {
    tokens_.push_back(token);
    positions_.push_back(position);
    sequences_.push_back(sequence);
    outputs_.push_back(output ? 1 : 0);
  }

  void decode() {
    std::vector<int32_t> counts(tokens_.size(), 1);
    std::vector<llama_seq_id*> lists(tokens_.size());
    for (size_t index = 0; index < lists.size(); ++index) lists[index] = &sequences_[index];
    const llama_batch batch{static_cast<int32_t>(tokens_.size()),
                            tokens_.data(),
                            nullptr,
                            positions_.data(),
                            counts.data(),
                            lists.data(),
                            outputs_.data()};
    if (api().llama_decode(context_.get(), batch) != 0) throw std::runtime_error("The peer's step failed.");
    api().llama_synchronize(context_.get());
    tokens_.clear();
    positions_.clear();
    sequences_.clear();
    outputs_.clear();
  }

  std::shared_ptr<const runtime::Model> model_;
  std::vector<peer::LlamaChain> chains_;
  std::unique_ptr<llama_context, decltype(&llama_free)> context_;
  std::vector<llama_token> last_;
  llama_pos position_ = 0;

  std::vector<llama_token> tokens_;
  std::vector<llama_pos> positions_;
  std::vector<llama_seq_id> sequences_;
  std::vector<int8_t> outputs_;
};

}  // namespace

void export_peer_loop(Napi::Env env, Napi::Object exports) {
  exports["PeerLoop"] = PeerLoop::DefineClass(
      env, "PeerLoop",
      {PeerLoop::InstanceMethod<&PeerLoop::start>("start"), PeerLoop::InstanceMethod<&PeerLoop::step>("step"),
       PeerLoop::InstanceMethod<&PeerLoop::close>("close")});
}

}  // namespace gesso::bench
