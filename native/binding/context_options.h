#pragma once

#include <napi.h>

#include "llama/context.h"

namespace gesso::binding {

// Reads the ContextOptions of main/engine/process/addon/llama.ts. `target` is the context of their `head`.
llama::ContextOptions to_context_options(const Napi::Object& options, const llama::Context* target = nullptr);

}  // namespace gesso::binding
