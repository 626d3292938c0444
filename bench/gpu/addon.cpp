#include <napi.h>

#include "../../tests/native/peer/llama_chain.h"
#include "binding/model_binding.h"
#include "peer_loop.h"

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["openPeer"] = Napi::Function::New<gesso::peer::open_peer>(env);
  gesso::binding::export_model(env, exports);
  gesso::bench::export_peer_loop(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(gpu_bench, initialize)
