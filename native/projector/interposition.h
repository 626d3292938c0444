#pragma once

#include <functional>

#include "llama/projector_host.h"

// What Gesso puts between libmtmd and ggml, in the table of imports.
namespace gesso::projector {

// Fills the table, once for the process. It comes before any use of libmtmd.
void bind_imports(const llama::ProjectorHost& host);

// While one lives, a failed assertion of ggml's on this thread throws, where it would end the process. That
// is how ggml meets a key of the wrong type, or a tensor of the wrong shape.
class MtmdCall {
 public:
  // Hears what fraction of a graph has been computed, and returns whether to go on.
  using Listener = std::function<bool(float)>;

  struct Options {
    // Whether weights get no memory.
    bool weightless = false;
    Listener on_slice = {};
  };

  explicit MtmdCall(Options options);
  MtmdCall(const MtmdCall&) = delete;
  MtmdCall& operator=(const MtmdCall&) = delete;
  ~MtmdCall();

 private:
  Options options_;
};

}  // namespace gesso::projector
