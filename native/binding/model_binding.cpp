#include "binding/model_binding.h"

#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "binding/arguments.h"
#include "binding/projector_host_tag.h"
#include "llama/projector_host.h"
#include "llama/turns.h"
#include "models/relabel.h"

namespace gesso::binding {
namespace {

using SharedModel = std::shared_ptr<const llama::Model>;
using Handle = Napi::External<SharedModel>;

constexpr napi_type_tag kModelTag{0x6d1c0a4be3f2478aULL, 0x95b7d20c41e86f33ULL};

// A handle cannot cross between threads, so a projector finds its model by the path.
std::mutex loaded_mutex;
std::map<std::string, SharedModel::weak_type> loaded;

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
  const std::scoped_lock lock(loaded_mutex);
  // A drafter may come from its target's file, and comes second.
  if (auto& entry = loaded[to_text(info[0])]; entry.expired()) entry = *model;
  const Handle handle =
      Handle::New(env, model.release(), [](Napi::Env, SharedModel* owned) { delete owned; });
  handle.TypeTag(&kModelTag);
  return handle;
}

Napi::Value projector_host(const Napi::CallbackInfo& info) {
  SharedModel model;
  if (!info[0].IsUndefined()) {
    const std::scoped_lock lock(loaded_mutex);
    model = loaded[to_text(info[0])].lock();
    if (!model) throw std::logic_error("This process has not loaded that model.");
  }
  auto* host = new llama::ProjectorHost{.find = llama::find_function,
                                        .begin_turn = llama::begin_turn,
                                        .end_turn = llama::end_turn,
                                        .model = model ? model->get() : nullptr};
  const auto handle = Napi::External<llama::ProjectorHost>::New(
      info.Env(), host, [model](Napi::Env, llama::ProjectorHost* owned) { delete owned; });
  handle.TypeTag(&kProjectorHostTag);
  return handle;
}

}  // namespace

void export_model(Napi::Env env, Napi::Object exports) {
  exports.Set("loadModel", Napi::Function::New(env, load_model));
  exports.Set("projectorHost", Napi::Function::New(env, projector_host));
}

SharedModel to_model(const Napi::Value& handle) {
  if (!handle.IsExternal() || !handle.As<Handle>().CheckTypeTag(&kModelTag)) {
    throw Napi::TypeError::New(handle.Env(), "A model from loadModel was expected");
  }
  return *handle.As<Handle>().Data();
}

}  // namespace gesso::binding
