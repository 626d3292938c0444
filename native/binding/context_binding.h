#pragma once

#include <napi.h>

namespace gesso::binding {

// Adds the classes that main/engine/process/addon/runtime.ts declares as NativeContext and
// NativeMaskedContext.
void export_context(Napi::Env env, Napi::Object exports);

}  // namespace gesso::binding
