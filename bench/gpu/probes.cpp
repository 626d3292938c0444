#include "probes.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "binding/arguments.h"
#include "binding/diffusion_gemma_binding.h"
#include "llama/api.h"
#include "platform/shared_library.h"

namespace gesso::bench {
namespace {

std::vector<int32_t> contents_of(const ggml_tensor* tensor) {
  std::vector<int32_t> values(tensor->ne[0] * tensor->ne[1]);
  llama::api().ggml_backend_tensor_get(tensor, values.data(), 0, values.size() * sizeof(int32_t));
  return values;
}

decltype(&ggml_mul_mat_id) multiply_by_experts = nullptr;
// One for each layer: the first columns of the experts' ranking.
std::vector<const ggml_tensor*> choices;

ggml_tensor* keep_choice(ggml_context* context, ggml_tensor* matrices, ggml_tensor* input,
                         ggml_tensor* chosen) {
  chosen->view_src->flags |= GGML_TENSOR_FLAG_OUTPUT;
  if (choices.empty() || choices.back() != chosen) choices.push_back(chosen);
  return multiply_by_experts(context, matrices, input, chosen);
}

// Calls a function that builds and runs one graph. Returns how many experts each of its layers used.
Napi::Value experts_used(const Napi::CallbackInfo& info) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the table itself is not const.
  auto& table = const_cast<llama::Api&>(llama::api());
  choices.clear();
  multiply_by_experts = std::exchange(table.ggml_mul_mat_id, keep_choice);
  info[0].As<Napi::Function>().Call({});
  table.ggml_mul_mat_id = multiply_by_experts;

  std::vector<int32_t> counts;
  for (const ggml_tensor* chosen : choices) {
    const auto ranking = contents_of(chosen->view_src);
    std::set<int32_t> used;
    for (size_t at = 0; at < ranking.size(); at += chosen->view_src->ne[0])
      used.insert(&ranking[at], &ranking[at] + chosen->ne[0]);
    counts.push_back(static_cast<int32_t>(used.size()));
  }
  return binding::to_typed_array(info.Env(), counts);
}

Napi::Value logits_are_finite(const Napi::CallbackInfo& info) {
  auto& model = binding::to_diffusion_gemma(info[0]);
  const auto is_finite = [](const sampler::Row& row) {
    return std::ranges::all_of(std::span(static_cast<const float*>(row.data), row.size),
                               [](float logit) { return std::isfinite(logit); });
  };
  return Napi::Boolean::New(info.Env(), std::ranges::all_of(model.router().fetch(model.rows()), is_finite));
}

template <typename... Arguments>
void cuda(const char* name, Arguments... arguments) {
#ifdef _WIN32
  static const platform::SharedLibrary driver("nvcuda.dll");
#else
  static const platform::SharedLibrary driver("libcuda.so.1");
#endif
  if (reinterpret_cast<int (*)(Arguments...)>(driver.find(name))(arguments...) != 0)
    throw std::runtime_error(std::string(name) + " failed.");
}

// Bytes a millisecond, read and written together, in the driver's own copy of a gigabyte on the first card.
Napi::Value cuda_bandwidth(const Napi::CallbackInfo& info) {
  constexpr size_t kBytes = size_t{1} << 30U;
  constexpr int kCopies = 20;
  void* context = nullptr;
  uint64_t memory = 0;
  cuda("cuDevicePrimaryCtxRetain", &context, 0);
  cuda("cuCtxSetCurrent", context);
  cuda("cuMemAlloc_v2", &memory, 2 * kBytes);
  const auto copy = [&](int times) {
    const auto started = std::chrono::steady_clock::now();
    for (int time = 0; time < times; ++time) cuda("cuMemcpyDtoD_v2", memory + kBytes, memory, kBytes);
    cuda("cuCtxSynchronize");
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started).count();
  };
  copy(2);
  const double bandwidth = 2.0 * kBytes * kCopies / copy(kCopies);
  cuda("cuMemFree_v2", memory);
  return Napi::Number::New(info.Env(), bandwidth);
}

}  // namespace

void export_probes(Napi::Env env, Napi::Object exports) {
  exports["expertsUsed"] = Napi::Function::New<experts_used>(env);
  exports["logitsAreFinite"] = Napi::Function::New<logits_are_finite>(env);
  exports["cudaBandwidth"] = Napi::Function::New<cuda_bandwidth>(env);
}

}  // namespace gesso::bench
