#pragma once

#include <napi.h>

namespace gesso::binding {

// Adds `listGpus`, `cudaDriverVersion` and `setVariable`, as main/engine/process/addon/runtime.ts declares
// them.
void export_gpus(Napi::Env env, Napi::Object exports);

}  // namespace gesso::binding
