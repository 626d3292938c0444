#pragma once

#include "models/ggml/gguf_file.h"

namespace gesso::models {

// The first of the CPU's buffer types that pack weights, ours or ggml's, in which a matrix or a stack of
// experts can be multiplied. It is the one that llama.cpp would choose. Null if there is none.
ggml_backend_buffer_type_t packing_for(ggml_type type, const Shape& shape);

}  // namespace gesso::models
