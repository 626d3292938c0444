#pragma once

#include <napi.h>

namespace gesso::binding {

// Marks an External that points to a llama::ProjectorHost. One addon makes it, and the other reads it.
constexpr napi_type_tag kProjectorHostTag{0x51c7e09a2b6d4f13ULL, 0x8e34a7f6d0195bc2ULL};

}  // namespace gesso::binding
