#include "binding/model_binding.h"

#include <utility>

#include "binding/arguments.h"
#include "models/relabel.h"

namespace gesso::binding {
namespace {

using SharedModel = std::shared_ptr<const llama::Model>;
using Handle = Napi::External<SharedModel>;

constexpr napi_type_tag kModelTag{0x6d1c0a4be3f2478aULL, 0x95b7d20c41e86f33ULL};

Napi::Value load_model(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto options = info[1].As<Napi::Object>();
  const Napi::Value listener = options.Get("onProgress");
  const auto on_progress = [&](float fraction) {
    if (!listener.IsFunction()) return;
    // The raw call leaves a JavaScript exception pending, where the wrapper would throw through llama.cpp.
    napi_value argument = Napi::Number::New(env, fraction);
    napi_call_function(env, env.Undefined(), listener, 1, &argument, nullptr);
  };

  llama::ModelOptions settings{.gpu_layers = to_integer(options.Get("gpuLayers")),
                               .mtp = options.Get("mtp").ToBoolean(),
                               .on_progress = on_progress};
  if (const Napi::Value mapped = options.Get("mapped"); mapped.IsBoolean()) {
    settings.mapped = mapped.As<Napi::Boolean>();
  }
  if (const Napi::Value pattern = options.Get("cpuTensors"); pattern.IsString()) {
    settings.cpu_tensors = to_text(pattern);
  }
  if (const Napi::Value list = options.Get("gpuShares"); list.IsArray()) {
    const auto shares = list.As<Napi::Array>();
    for (uint32_t index = 0; index < shares.Length(); ++index)
      settings.gpu_shares.push_back(shares.Get(index).As<Napi::Number>().FloatValue());
  }
  if (const Napi::Value architecture = options.Get("architecture"); architecture.IsString()) {
    settings.load = [name = to_text(architecture)](const std::string& path,
                                                   const llama_model_params& params) {
      return models::load_relabelled(path, name, params);
    };
  }

  auto model =
      std::make_unique<SharedModel>(std::make_shared<const llama::Model>(to_text(info[0]), settings));
  const Handle handle =
      Handle::New(env, model.release(), [](Napi::Env, SharedModel* owned) { delete owned; });
  handle.TypeTag(&kModelTag);
  return handle;
}

}  // namespace

void export_model(Napi::Env env, Napi::Object exports) {
  exports.Set("loadModel", Napi::Function::New(env, load_model));
}

SharedModel to_model(const Napi::Value& handle) {
  if (!handle.IsExternal() || !handle.As<Handle>().CheckTypeTag(&kModelTag)) {
    throw Napi::TypeError::New(handle.Env(), "A model from loadModel was expected");
  }
  return *handle.As<Handle>().Data();
}

}  // namespace gesso::binding
