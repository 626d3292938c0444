#pragma once

#include <napi.h>

#include "models/diffusion_gemma/model.h"

namespace gesso::binding {

// Adds what main/engine/process/addon/diffusion-gemma.ts declares as DiffusionGemmaAddon.
void export_diffusion_gemma(Napi::Env env, Napi::Object exports);

// The model inside an instance of DiffusionGemma. Throws for any other value, and once it is closed.
models::diffusion_gemma::Model& to_diffusion_gemma(const Napi::Value& value);

}  // namespace gesso::binding
