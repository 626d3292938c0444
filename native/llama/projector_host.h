#pragma once

struct llama_model;

namespace gesso::llama {

// What the main addon lends the projector's. It is plain data, since each addon may have its own C++ runtime.
struct ProjectorHost {
  // A function of llama.cpp or ggml, or null.
  void* (*find)(const char* name);
  // See turns.h.
  void (*begin_turn)();
  void (*end_turn)();
  // Null where a projector is only measured.
  const llama_model* model;
};

}  // namespace gesso::llama
