#include <cstdlib>
#include <stdexcept>
#include <string>

#include "binding/arguments.h"
#include "binding/exports.h"
#include "llama/backends.h"
#include "llama/thread_pool.h"
#include "models/ggml/devices.h"
#include "platform/shared_library.h"
#include "sampler/gpu/cuda/driver.h"

namespace gesso::binding {
namespace {

void open_llama(const Napi::CallbackInfo& info) { llama::open_llama(to_list(info[0], to_text)); }

void load_backends(const Napi::CallbackInfo& info) {
  llama::load_backends(to_list(info[0], to_text), to_text(info[1]));
}

Napi::Value has_library(const Napi::CallbackInfo& info) {
  const std::string name = to_text(info[0]);
  try {
    const platform::SharedLibrary library(name);
    return Napi::Boolean::New(info.Env(), true);
  } catch (const std::runtime_error&) {
    return Napi::Boolean::New(info.Env(), false);
  }
}

void open_thread_pool(const Napi::CallbackInfo& info) {
  const auto options = info[0].As<Napi::Object>();
  llama::open_thread_pool({.threads = to_integer(options.Get("threads")),
                           .cpus = to_list(options.Get("cpus"), to_integer),
                           .spin = options.Get("spin").ToBoolean()});
}

Napi::Value list_gpus(const Napi::CallbackInfo& info) {
  Napi::Array list = Napi::Array::New(info.Env());
  for (const models::Gpu& gpu : models::usable_gpus()) {
    Napi::Object entry = Napi::Object::New(info.Env());
    entry.Set("name", llama::api().ggml_backend_dev_description(gpu.device));
    entry.Set("integrated", gpu.integrated);
    entry.Set("freeBytes", static_cast<double>(gpu.free_bytes));
    entry.Set("totalBytes", static_cast<double>(gpu.total_bytes));
    list.Set(list.Length(), entry);
  }
  return list;
}

Napi::Value cuda_driver_version(const Napi::CallbackInfo& info) {
  return text_or_null(info.Env(), sampler::gpu::cuda::driver_version());
}

// On Windows, getenv() reads the C runtime's own copy of the environment, which Node leaves as it was.
void set_variable(const Napi::CallbackInfo& info) {
  const std::string name = to_text(info[0]);
  const std::string value = to_text(info[1]);
#ifdef _WIN32
  int (*put)(const char*, const char*) = nullptr;
  platform::SharedLibrary("ucrtbase.dll").bind("_putenv_s", put);
  const int status = put(name.c_str(), value.c_str());
#else
  const int status = setenv(name.c_str(), value.c_str(), 1);
#endif
  if (status != 0) throw std::runtime_error("The variable " + name + " could not be set.");
}

}  // namespace

void export_library(Napi::Env env, Napi::Object exports) {
  exports.Set("openLlama", Napi::Function::New(env, open_llama));
  exports.Set("loadBackends", Napi::Function::New(env, load_backends));
  exports.Set("hasLibrary", Napi::Function::New(env, has_library));
  exports.Set("openThreadPool", Napi::Function::New(env, open_thread_pool));
  exports.Set("listGpus", Napi::Function::New(env, list_gpus));
  exports.Set("cudaDriverVersion", Napi::Function::New(env, cuda_driver_version));
  exports.Set("setVariable", Napi::Function::New(env, set_variable));
}

}  // namespace gesso::binding
