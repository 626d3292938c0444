#pragma once

#include <napi.h>

#include <optional>

#include "models/cuda/products.h"

namespace gesso::binding {

// The CudaProducts of main/engine/process/addon/cuda-products.ts, or null.
Napi::Value to_object(Napi::Env env, const std::optional<models::cuda::Report>& report);

}  // namespace gesso::binding
