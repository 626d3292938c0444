#pragma once

#include <napi.h>

#include <memory>

#include "llama/model.h"

namespace gesso::binding {

// Adds `loadModel`, which returns an opaque handle. The weights live as long as the handle or any context.
// It adds `projectorHost` too.
void export_model(Napi::Env env, Napi::Object exports);

// Throws unless `handle` came from `loadModel`.
std::shared_ptr<const llama::Model> to_model(const Napi::Value& handle);

}  // namespace gesso::binding
