#pragma once

#include <llama.h>
#include <napi.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace gesso::peer {

// A function of llama.cpp, by name. Throws if the libraries given to open_peer lack it.
void* find(const char* name);

// Binds the installed llama.cpp, given an array of its libraries' paths.
void open_peer(const Napi::CallbackInfo& info);

// llama.cpp's own samplers, chained as its server chains them for the same Settings (contract/settings.ts).
class LlamaChain {
 public:
  // Without a vocabulary, DRY has no breakers.
  LlamaChain(const Napi::Object& settings, int32_t vocabulary_size, std::span<const int32_t> history,
             const llama_vocab* vocabulary = nullptr);

  // Lists the logits, applies the chain and accepts its token, as llama.cpp does for each token.
  int32_t sample(const float* logits);

  // For llama.cpp's own calls that take a sampler.
  [[nodiscard]] llama_sampler* get() const { return chain_.get(); }

  // The distribution that the last token was drawn from, by token.
  [[nodiscard]] std::vector<double> probabilities() const;

 private:
  std::unique_ptr<llama_sampler, void (*)(llama_sampler*)> chain_;
  std::vector<llama_token_data> candidates_;
  llama_token_data_array survivors_{};
};

}  // namespace gesso::peer
