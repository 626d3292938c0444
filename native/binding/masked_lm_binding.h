#pragma once

#include <napi.h>

namespace gesso::binding {

// Adds what main/engine/process/addon/masked-lm.ts declares as MaskedLmAddon.
void export_masked_lm(Napi::Env env, Napi::Object exports);

}  // namespace gesso::binding
