#pragma once

#include <cstdint>

#include "llama/api.h"

// Edits that spare a draft head work, made while llama.cpp builds its graph. They would change a target's
// results, but a draft is only ever a guess.
namespace gesso::llama {

// For a pass whose results nobody reads: runs only what its writes to the KV cache depend on.
void keep_cache_writes(ggml_cgraph* graph);

// Scores only the first `tokens` of the vocabulary, and gives the others no chance. Returns the new logits,
// or `logits` itself if they are not a plain product with the output matrix.
ggml_tensor* cut_vocabulary(ggml_context* context, ggml_cgraph* graph, ggml_tensor* logits, int64_t tokens);

}  // namespace gesso::llama
