#include "llama/adapters.h"

#include <vector>

#include "llama/errors.h"

namespace gesso::llama {

void apply_adapters(const Model& model, llama_context* context, std::span<const Adapter> adapters) {
  if (adapters.empty()) return;
  std::vector<llama_adapter_lora*> loaded;
  std::vector<float> scales;
  forget_llama_errors();
  for (const Adapter& adapter : adapters) {
    loaded.push_back(api().llama_adapter_lora_init(model.get(), adapter.path.c_str()));
    if (loaded.back() == nullptr) throw_llama_error("llama.cpp refused the adapter");
    scales.push_back(adapter.scale);
  }
  if (api().llama_set_adapters_lora(context, loaded.data(), loaded.size(), scales.data()) != 0) {
    throw_llama_error("llama.cpp could not apply the adapters");
  }
}

}  // namespace gesso::llama
