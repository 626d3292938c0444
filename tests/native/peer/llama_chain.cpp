#include "llama_chain.h"

#include <cmath>
#include <stdexcept>
#include <string>

#include "binding/arguments.h"
#include "llama/api.h"
#include "platform/shared_library.h"

// Calls a function of llama.cpp that the product has no use for, and so no entry in its table.
#define LLAMA(name) reinterpret_cast<decltype(&::llama_sampler_##name)>(find("llama_sampler_" #name))

namespace gesso::peer {
namespace {

using binding::to_integer;
using binding::to_text;

// What llama.cpp's server would put for a window of -1.
constexpr int32_t kContextLength = 4096;

std::vector<platform::SharedLibrary> libraries;

std::vector<std::string> texts_in(const Napi::Value& value) { return binding::to_list(value, to_text); }

struct ChainBuilder {
  [[nodiscard]] float number(const char* name) const {
    return settings.Get(name).As<Napi::Number>().FloatValue();
  }
  [[nodiscard]] int32_t integer(const char* name) const { return to_integer(settings.Get(name)); }
  [[nodiscard]] int32_t window(const char* name) const {
    return integer(name) < 0 ? kContextLength : integer(name);
  }

  [[nodiscard]] llama_sampler* bias() const {
    const auto table = settings.Get("logit_bias").As<Napi::Object>();
    std::vector<llama_logit_bias> biases;
    for (const std::string& id : texts_in(table.GetPropertyNames())) {
      const Napi::Value value = table.Get(id);
      biases.push_back({std::stoi(id), value.IsString() ? -INFINITY : value.As<Napi::Number>().FloatValue()});
    }
    return LLAMA(init_logit_bias)(size, static_cast<int32_t>(biases.size()), biases.data());
  }

  [[nodiscard]] llama_sampler* dry() const {
    const std::vector<std::string> texts =
        vocabulary ? texts_in(settings.Get("dry_sequence_breakers")) : std::vector<std::string>();
    std::vector<const char*> breakers(texts.size());
    for (size_t index = 0; index < texts.size(); ++index) breakers[index] = texts[index].c_str();
    return LLAMA(init_dry)(vocabulary, number("dry_multiplier"), number("dry_base"),
                           integer("dry_allowed_length"), window("dry_penalty_last_n"), breakers.data(),
                           breakers.size());
  }

  // Null for the stages that llama.cpp lacks.
  [[nodiscard]] llama_sampler* stage(const std::string& name) const {
    const size_t min_keep = integer("min_keep");
    if (name == "penalties") {
      return LLAMA(init_penalties)(size, window("repeat_last_n"), number("repeat_penalty"),
                                   number("frequency_penalty"), number("presence_penalty"));
    }
    if (name == "dry") return dry();
    if (name == "top_n_sigma") return LLAMA(init_top_n_sigma)(number("top_n_sigma"));
    if (name == "top_k") return LLAMA(init_top_k)(integer("top_k"));
    if (name == "typical_p") return LLAMA(init_typical)(number("typical_p"), min_keep);
    if (name == "top_p") return LLAMA(init_top_p)(number("top_p"), min_keep);
    if (name == "min_p") return LLAMA(init_min_p)(number("min_p"), min_keep);
    if (name == "xtc")
      return LLAMA(init_xtc)(number("xtc_probability"), number("xtc_threshold"), min_keep, 1);
    if (name != "temperature") return nullptr;
    return LLAMA(init_temp_ext)(number("temperature"), number("dynatemp_range"), number("dynatemp_exponent"));
  }

  [[nodiscard]] llama_sampler* last() const {
    const float tau = number("mirostat_tau");
    const float eta = number("mirostat_eta");
    if (integer("mirostat") == 1) return LLAMA(init_mirostat)(size, 1, tau, eta, 100);
    if (integer("mirostat") == 2) return LLAMA(init_mirostat_v2)(1, tau, eta);
    if (number("adaptive_target") < 0) return LLAMA(init_dist)(1);
    return LLAMA(init_adaptive_p)(number("adaptive_target"), number("adaptive_decay"), 1);
  }

  [[nodiscard]] llama_sampler* chain() const {
    llama_sampler* result = LLAMA(chain_init)({.no_perf = true});
    const auto add = [&](llama_sampler* link) {
      if (link) LLAMA(chain_add)(result, link);
    };
    add(bias());
    if (integer("mirostat") > 0) {
      add(LLAMA(init_temp)(number("temperature")));
    } else {
      for (const std::string& name : texts_in(settings.Get("samplers"))) add(stage(name));
    }
    add(last());
    return result;
  }

  Napi::Object settings;
  int32_t size;
  const llama_vocab* vocabulary;
};

}  // namespace

void* find(const char* name) {
  for (const platform::SharedLibrary& library : libraries) {
    if (void* symbol = library.find(name)) return symbol;
  }
  throw std::runtime_error(std::string("llama.cpp has no ") + name);
}

void open_peer(const Napi::CallbackInfo& info) {
  const std::vector<std::string> paths = texts_in(info[0]);
  llama::open_llama(paths);
  libraries = std::vector<platform::SharedLibrary>(paths.begin(), paths.end());
}

LlamaChain::LlamaChain(const Napi::Object& settings, int32_t vocabulary_size,
                       std::span<const int32_t> history, const llama_vocab* vocabulary)
    : chain_(ChainBuilder{settings, vocabulary_size, vocabulary}.chain(), LLAMA(free)),
      candidates_(vocabulary_size) {
  const auto accept = LLAMA(accept);
  for (const int32_t token : history) accept(chain_.get(), token);
}

int32_t LlamaChain::sample(const float* logits) {
  static const auto apply = LLAMA(apply);
  static const auto accept = LLAMA(accept);
  const auto size = static_cast<int32_t>(candidates_.size());
  llama_token_data* candidates = candidates_.data();
  for (int32_t token = 0; token < size; ++token) candidates[token] = {token, logits[token], 0};
  survivors_ = {candidates, candidates_.size(), -1, false};
  apply(chain_.get(), &survivors_);
  const int32_t token = survivors_.data[survivors_.selected].id;
  accept(chain_.get(), token);
  return token;
}

std::vector<double> LlamaChain::probabilities() const {
  std::vector<double> result(candidates_.size());
  for (const llama_token_data& survivor : std::span(survivors_.data, survivors_.size))
    result[survivor.id] = survivor.p;
  return result;
}

}  // namespace gesso::peer
