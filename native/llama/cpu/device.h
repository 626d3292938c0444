#pragma once

#include "llama/cpu/choice.h"

// Runs Gesso's kernels inside the unpatched library. ggml reaches its CPU back end only through tables of
// functions, so a few entries are replaced by ones that do our part and pass the rest on. Every model that is
// loaded afterwards, by llama.cpp or by native/models, then gets the kernels, on ggml's own threads.
namespace gesso::llama::cpu {

// For the whole process. It holds for weights and contexts that are made from now on.
void use_kernels(const KernelChoice& choice);

KernelChoice chosen_kernels();

}  // namespace gesso::llama::cpu
