#include "peer_loop.h"

#include <chrono>
#include <memory>
#include <stdexcept>
#include <vector>

#include "../../tests/native/peer/llama_chain.h"
#include "binding/arguments.h"
#include "binding/model_binding.h"
#include "llama/model.h"

#define LLAMA(name) reinterpret_cast<decltype(&::llama_##name)>(peer::find("llama_" #name))

namespace gesso::bench {
namespace {

using binding::to_integer;
using llama::api;

class PeerLoop : public Napi::ObjectWrap<PeerLoop> {
 public:
  // Takes a model and our ContextOptions, and sets the context up as ours is.
  explicit PeerLoop(const Napi::CallbackInfo& info)
      : ObjectWrap(info),
        model_(binding::to_model(info[0])),
        context_(nullptr, api().llama_free),
        batch_(nullptr, api().llama_batch_ext_free) {
    const auto options = info[1].As<Napi::Object>();
    llama_context_params params = api().llama_context_default_params();
    params.n_ctx = to_integer(options.Get("length"));
    params.n_batch = params.n_ubatch = to_integer(options.Get("batchSize"));
    params.n_seq_max = params.n_outputs_max = to_integer(options.Get("sequences"));
    params.kv_unified = true;
    context_ = model_->open_context(params, to_integer(options.Get("threads")), std::nullopt);
    batch_.reset(api().llama_batch_ext_init(context_.get()));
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
    const int32_t entry = api().llama_batch_ext_add_token(batch_.get(), sequence, token);
    api().llama_batch_ext_set_pos(batch_.get(), entry, &position);
    api().llama_batch_ext_set_output_logits(batch_.get(), entry, output);
  }

  void decode() {
    if (api().llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get()) != 0) {
      throw std::runtime_error("The peer's step failed.");
    }
    api().llama_synchronize(context_.get());
    api().llama_batch_ext_clear(batch_.get());
  }

  std::shared_ptr<const llama::Model> model_;
  std::vector<peer::LlamaChain> chains_;
  llama::Owned<llama_context> context_;
  llama::Owned<llama_batch_ext> batch_;
  std::vector<llama_token> last_;
  llama_pos position_ = 0;
};

}  // namespace

void export_peer_loop(Napi::Env env, Napi::Object exports) {
  exports["PeerLoop"] = PeerLoop::DefineClass(
      env, "PeerLoop",
      {PeerLoop::InstanceMethod<&PeerLoop::start>("start"), PeerLoop::InstanceMethod<&PeerLoop::step>("step"),
       PeerLoop::InstanceMethod<&PeerLoop::close>("close")});
}

}  // namespace gesso::bench
