#include "binding/diffusion_gemma_products.h"

#include <array>

#include "binding/arguments.h"

namespace gesso::binding {
namespace {

// In the order of Verdict.
constexpr std::array kVerdicts{"gesso", "no-kernel", "shape", "slower"};

}  // namespace

Napi::Value to_object(Napi::Env env, const std::optional<models::cuda::Report>& report) {
  if (!report) return env.Null();
  Napi::Array work = Napi::Array::New(env);
  for (const auto& [experts, type, verdict] : report->work) {
    Napi::Object entry = Napi::Object::New(env);
    entry.Set("experts", experts);
    entry.Set("type", models::api().ggml_get_type_traits(type)->type_name);
    entry.Set("verdict", kVerdicts[static_cast<size_t>(verdict)]);
    work.Set(work.Length(), entry);
  }
  Napi::Object result = Napi::Object::New(env);
  result.Set("obstacle", text_or_null(env, report->obstacle));
  result.Set("denseSpeedup", report->dense.ggml / report->dense.ours);
  result.Set("expertSpeedup", report->experts.ggml / report->experts.ours);
  result.Set("work", work);
  return result;
}

}  // namespace gesso::binding
