#pragma once

#include <napi.h>

// The parts of the addon that share nothing else with their neighbours. Each adds its functions and classes
// to `exports`, as main/engine/process/addon/ declares them.
namespace gesso::binding {

void export_library(Napi::Env env, Napi::Object exports);
void export_cpu_kernels(Napi::Env env, Napi::Object exports);
void export_context(Napi::Env env, Napi::Object exports);
void export_embedder(Napi::Env env, Napi::Object exports);
void export_masked_lm(Napi::Env env, Napi::Object exports);
void export_sampler_replay(Napi::Env env, Napi::Object exports);
void export_sampler_trials(Napi::Env env, Napi::Object exports);

}  // namespace gesso::binding
