#pragma once

#include <span>
#include <string>

#include "llama/model.h"

namespace gesso::llama {

// A LoRA adapter in GGUF, and how strongly it applies.
struct Adapter {
  std::string path;
  float scale;
};

// Loads adapters, which then last as long as the model, and applies them to one of its contexts.
void apply_adapters(const Model& model, llama_context* context, std::span<const Adapter> adapters);

}  // namespace gesso::llama
