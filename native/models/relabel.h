#pragma once

#include <llama.h>

#include <string>

namespace gesso::models {

// Loads a GGUF as if its header named another architecture, one that computes the same from the same tensors.
// llama.cpp gives its diffusion architectures no cache and always copies their logits; their twins have
// neither limit.
//
// The header is rewritten in memory, because key overrides cannot supply a head count. The file is only read.
// Returns null where llama.cpp refuses, and throws where the tensors do not match the architecture.
llama_model* load_relabelled(const std::string& path, const std::string& architecture,
                             llama_model_params params);

}  // namespace gesso::models
