#pragma once

#include <string_view>

#include "models/ggml/gguf_file.h"

namespace gesso::models {

// The first of the CPU's buffer types that pack weights, ours or ggml's, in which a matrix or a stack of
// experts can be multiplied. It is the one that llama.cpp would choose. Null if there is none.
ggml_backend_buffer_type_t packing_for(ggml_type type, const Shape& shape);

// The same for the token embedding, whose rows are looked up too.
ggml_backend_buffer_type_t packing_for_embedding(ggml_type type, const Shape& shape);

// llama.cpp's name for it, by which our buffer type knows it.
inline constexpr std::string_view kEmbeddingName = "token_embd.weight";

}  // namespace gesso::models
