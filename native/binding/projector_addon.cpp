// The second addon, as main/engine/process/addon/projector-addon.ts declares it.
#include <napi.h>

#include <atomic>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "binding/arguments.h"
#include "binding/projector_host_tag.h"
#include "projector/projector.h"

namespace gesso::binding {
namespace {

using HostHandle = Napi::External<llama::ProjectorHost>;

const llama::ProjectorHost& to_host(const Napi::Value& handle) {
  if (!handle.IsExternal() || !handle.As<HostHandle>().CheckTypeTag(&kProjectorHostTag)) {
    throw Napi::TypeError::New(handle.Env(), "A host from projectorHost was expected");
  }
  return *handle.As<HostHandle>().Data();
}

projector::View to_view(const Napi::Value& value) {
  const auto view = value.As<Napi::Object>();
  return {.width = to_integer(view.Get("width")),
          .height = to_integer(view.Get("height")),
          .budget = to_integer(view.Get("budget"))};
}

Napi::Object to_js(Napi::Env env, const projector::Chunk& chunk) {
  Napi::Object result = Napi::Object::New(env);
  if (chunk.cells == 0) {
    result.Set("tokens", to_typed_array(env, chunk.tokens));
    return result;
  }
  result.Set("cells", chunk.cells);
  result.Set("positions", chunk.positions);
  result.Set("coordinates", to_typed_array(env, chunk.coordinates));
  return result;
}

Napi::Value measure(const Napi::CallbackInfo& info) {
  const projector::Measurement found =
      projector::measure(to_host(info[0]), to_text(info[1]), info[2].ToBoolean(), to_integer(info[3]));
  Napi::Object result = Napi::Object::New(info.Env());
  result.Set("cpuBytes", static_cast<double>(found.memory.cpu_bytes));
  result.Set("gpuBytes", static_cast<double>(found.memory.gpu_bytes));
  result.Set("bidirectional", found.bidirectional);
  return result;
}

// One picture, on a thread of libuv's. It keeps its projector's object from being collected.
class Encoding : public Napi::AsyncProgressWorker<float> {
 public:
  Encoding(const Napi::CallbackInfo& info, projector::Projector& projector,
           const std::atomic<bool>& cancelled)
      : AsyncProgressWorker(info.Env()),
        owner_(Napi::Persistent(info.This().As<Napi::Object>())),
        projector_(projector),
        cancelled_(cancelled),
        view_(to_view(info[1])),
        result_(info.Env()) {
    const auto file = view_of<uint8_t>(info[0], napi_uint8_array);
    file_.assign(file.begin(), file.end());
    if (info[2].IsFunction()) listener_ = Napi::Persistent(info[2].As<Napi::Function>());
  }

  [[nodiscard]] Napi::Promise promise() const { return result_.Promise(); }

 protected:
  void Execute(const ExecutionProgress& progress) override {
    rows_ = projector_.encode(file_, view_, [&](float fraction) {
      progress.Send(&fraction, 1);
      return !cancelled_;
    });
  }

  void OnProgress(const float* fraction, size_t count) override {
    if (count > 0 && !listener_.IsEmpty()) listener_.Call({Napi::Number::New(Env(), *fraction)});
  }

  void OnOK() override {
    Napi::Array list = Napi::Array::New(Env());
    for (const std::vector<float>& rows : rows_) list.Set(list.Length(), to_typed_array(Env(), rows));
    result_.Resolve(list);
  }

  void OnError(const Napi::Error& error) override { result_.Reject(error.Value()); }

 private:
  Napi::ObjectReference owner_;
  projector::Projector& projector_;
  const std::atomic<bool>& cancelled_;
  std::vector<uint8_t> file_;
  projector::View view_;
  Napi::FunctionReference listener_;
  Napi::Promise::Deferred result_;
  std::vector<std::vector<float>> rows_;
};

class ProjectorObject : public Napi::ObjectWrap<ProjectorObject> {
 public:
  explicit ProjectorObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info),
        host_(Napi::Persistent(info[0])),
        projector_(to_host(info[0]), to_text(info[1]), info[2].ToBoolean(), to_integer(info[3])) {}

  static Napi::Function define(Napi::Env env) {
    return DefineClass(
        env, "Projector",
        {InstanceAccessor<&ProjectorObject::bidirectional>("bidirectional"),
         InstanceAccessor<&ProjectorObject::gpu>("gpu"), InstanceMethod<&ProjectorObject::lay_out>("layOut"),
         InstanceMethod<&ProjectorObject::encode>("encode"),
         InstanceMethod<&ProjectorObject::cancel>("cancel")});
  }

 private:
  Napi::Value bidirectional(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), projector_.bidirectional());
  }

  Napi::Value gpu(const Napi::CallbackInfo& info) { return text_or_null(info.Env(), projector_.gpu()); }

  Napi::Value lay_out(const Napi::CallbackInfo& info) {
    Napi::Array list = Napi::Array::New(info.Env());
    for (const projector::Chunk& chunk : projector_.lay_out(to_view(info[0]))) {
      list.Set(list.Length(), to_js(info.Env(), chunk));
    }
    return list;
  }

  Napi::Value encode(const Napi::CallbackInfo& info) {
    cancelled_ = false;
    // It deletes itself once it has settled its promise.
    auto* encoding = new Encoding(info, projector_, cancelled_);
    encoding->Queue();
    return encoding->promise();
  }

  void cancel(const Napi::CallbackInfo& /*info*/) { cancelled_ = true; }

  // Keeps the model from being collected.
  Napi::Reference<Napi::Value> host_;
  projector::Projector projector_;
  std::atomic<bool> cancelled_ = false;
};

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("measure", Napi::Function::New(env, measure));
  exports.Set("Projector", ProjectorObject::define(env));
  return exports;
}

}  // namespace

NODE_API_MODULE(projector, initialize)

}  // namespace gesso::binding
