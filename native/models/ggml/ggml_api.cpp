#include "models/ggml/ggml_api.h"

#include "llama/llama_api.h"

namespace gesso::models {

const GgmlApi& ggml() {
  // Not const, so that a benchmark can watch the calls that build a graph.
  static GgmlApi table = [] {
    GgmlApi functions;
#define GESSO_RESOLVE(name) \
  functions.name = reinterpret_cast<decltype(functions.name)>(runtime::find_function("ggml_" #name));
    GESSO_GGML_FUNCTIONS(GESSO_RESOLVE)
#undef GESSO_RESOLVE
    return functions;
  }();
  return table;
}

const GgufApi& gguf() {
  static const GgufApi table = [] {
    GgufApi functions;
#define GESSO_RESOLVE(name) \
  functions.name = reinterpret_cast<decltype(functions.name)>(runtime::find_function("gguf_" #name));
    GESSO_GGUF_FUNCTIONS(GESSO_RESOLVE)
#undef GESSO_RESOLVE
    return functions;
  }();
  return table;
}

}  // namespace gesso::models
