#include "binding/diffusion_gemma_binding.h"

#include <functional>
#include <memory>
#include <optional>

#include "binding/arguments.h"
#include "binding/diffusion_gemma_products.h"
#include "binding/sampler_binding.h"

namespace gesso::binding {
namespace {

namespace gemma = models::diffusion_gemma;

constexpr napi_type_tag kDiffusionGemmaTag{0x3b8e51c7a90d46f2ULL, 0xa4176fd2c58b0e39ULL};

gemma::LayoutOptions to_layout(const Napi::Object& options) {
  const Napi::Value cpu_tensors = options.Get("cpuTensors");
  return {.context_length = to_integer(options.Get("contextLength")),
          .gpu_layers = to_integer(options.Get("gpuLayers")),
          .batch_size = to_integer(options.Get("batchSize")),
          .flash_attention = to_optional_flag(options.Get("flashAttention")),
          .cpu_tensors = cpu_tensors.IsUndefined() ? std::nullopt : std::optional(to_text(cpu_tensors)),
          .mapped = to_optional_flag(options.Get("mapped")).value_or(true)};
}

// The fields of DiffusionGemmaShape.
Napi::Object with_shape(Napi::Object object, const gemma::Hyperparameters& model) {
  object.Set("canvasLength", model.canvas_length);
  object.Set("layers", model.layers());
  object.Set("vocabularySize", model.vocabulary_size);
  object.Set("trainedContextLength", model.trained_context_length);
  return object;
}

class DiffusionGemmaObject : public Napi::ObjectWrap<DiffusionGemmaObject> {
 public:
  explicit DiffusionGemmaObject(const Napi::CallbackInfo& info) : ObjectWrap(info) {
    const auto options = info[1].As<Napi::Object>();
    const Napi::Value listener = options.Get("onProgress");
    const auto on_progress = [&](float fraction) {
      if (listener.IsFunction())
        listener.As<Napi::Function>().Call({Napi::Number::New(info.Env(), fraction)});
    };
    model_ = std::make_unique<gemma::Model>(to_text(info[0]), to_layout(options),
                                            to_integer(options.Get("threads")), on_progress);

    Napi::Object self = with_shape(info.This().As<Napi::Object>(), model_->hyperparameters());
    self.Set("copyReason", text_or_null(info.Env(), model_->router().obstacle()));
    self.Set("flashAttention", model_->layout().flash_attention());
    self.Set("cudaProducts", to_object(info.Env(), model_->products().report()));
    self.TypeTag(&kDiffusionGemmaTag);
  }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "DiffusionGemma",
                       {InstanceAccessor<&DiffusionGemmaObject::length>("length"),
                        InstanceMethod<&DiffusionGemmaObject::encode>("encode"),
                        InstanceMethod<&DiffusionGemmaObject::truncate>("truncate"),
                        InstanceMethod<&DiffusionGemmaObject::denoise>("denoise"),
                        InstanceMethod<&DiffusionGemmaObject::reduce>("reduce"),
                        InstanceMethod<&DiffusionGemmaObject::close>("close")});
  }

  gemma::Model& model() {
    if (!model_) throw Napi::Error::New(Env(), "The model has been closed.");
    return *model_;
  }

 private:
  Napi::Value length(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), model().length());
  }

  void encode(const Napi::CallbackInfo& info) { model().encode(view_of<int32_t>(info[0], napi_int32_array)); }

  Napi::Value truncate(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), model().truncate(to_integer(info[0])));
  }

  Napi::Value denoise(const Napi::CallbackInfo& info) {
    const auto temperature =
        info[1].IsNull() ? std::nullopt : std::optional(info[1].As<Napi::Number>().DoubleValue());
    const gemma::ConditioningCounts counts =
        model().denoise(view_of<int32_t>(info[0], napi_int32_array), temperature);
    Napi::Object result = Napi::Object::New(info.Env());
    result.Set("peakedRows", counts.peaked_rows);
    result.Set("flatRows", counts.flat_rows);
    result.Set("tokens", counts.tokens);
    return result;
  }

  Napi::Value reduce(const Napi::CallbackInfo& info) {
    return reduce_rows(info.Env(), model().router(), model().rows(), info[0], model().threads(),
                       {.logit_cap = model().hyperparameters().logit_cap,
                        .remember = std::bind_front(&gemma::Model::remember, &model())});
  }

  void close(const Napi::CallbackInfo& /*info*/) { model_.reset(); }

  std::unique_ptr<gemma::Model> model_;
};

Napi::Value describe(const Napi::CallbackInfo& info) {
  return with_shape(Napi::Object::New(info.Env()),
                    gemma::read_hyperparameters(models::GgufFile(to_text(info[0]))));
}

Napi::Value estimate(const Napi::CallbackInfo& info) {
  const models::Memory memory =
      gemma::Model::estimate(to_text(info[0]), to_layout(info[1].As<Napi::Object>()));
  Napi::Object result = Napi::Object::New(info.Env());
  result.Set("ram", static_cast<double>(memory.ram));
  result.Set("vram", static_cast<double>(memory.vram));
  return result;
}

Napi::Value describe_gpu(const Napi::CallbackInfo& info) {
  models::Device gpu = models::best_gpu();
  if (gpu == nullptr) return info.Env().Null();
  size_t free = 0;
  size_t total = 0;
  models::api().ggml_backend_dev_memory(gpu, &free, &total);
  Napi::Object result = Napi::Object::New(info.Env());
  result.Set("name", models::api().ggml_backend_dev_description(gpu));
  result.Set("freeBytes", static_cast<double>(free));
  return result;
}

}  // namespace

void export_diffusion_gemma(Napi::Env env, Napi::Object exports) {
  exports.Set("DiffusionGemma", DiffusionGemmaObject::define(env));
  exports.Set("describeDiffusionGemma", Napi::Function::New(env, describe));
  exports.Set("estimateDiffusionGemma", Napi::Function::New(env, estimate));
  exports.Set("diffusionGemmaGpu", Napi::Function::New(env, describe_gpu));
}

gemma::Model& to_diffusion_gemma(const Napi::Value& value) {
  if (!value.IsObject() || !value.As<Napi::Object>().CheckTypeTag(&kDiffusionGemmaTag)) {
    throw Napi::TypeError::New(value.Env(), "A DiffusionGemma was expected");
  }
  return DiffusionGemmaObject::Unwrap(value.As<Napi::Object>())->model();
}

}  // namespace gesso::binding
