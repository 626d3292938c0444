#include "binding/thread_pool_binding.h"

#include "binding/arguments.h"
#include "llama/thread_pool.h"

namespace gesso::binding {
namespace {

void open_thread_pool(const Napi::CallbackInfo& info) {
  const auto options = info[0].As<Napi::Object>();
  runtime::open_thread_pool({.threads = to_integer(options.Get("threads")),
                             .cpus = to_list(options.Get("cpus"), to_integer),
                             .spin = options.Get("spin").ToBoolean()});
}

}  // namespace

void export_thread_pool(Napi::Env env, Napi::Object exports) {
  exports.Set("openThreadPool", Napi::Function::New(env, open_thread_pool));
}

}  // namespace gesso::binding
