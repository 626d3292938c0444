#pragma once

#include <napi.h>

#include <functional>
#include <span>

#include "sampler/core/row.h"
#include "sampler/router.h"
#include "sampler/sampler.h"

namespace gesso::binding {

// Adds what main/sampler/types.ts declares as SamplerAddon.
void export_sampler(Napi::Env env, Napi::Object exports);

// The sampler inside a NativeSampler. Throws for any other value.
sampler::Sampler& to_sampler(const Napi::Value& value);

// The Draw of main/sampler/types.ts.
Napi::Object to_js(Napi::Env env, const sampler::Sampler& sampler, const sampler::Draw& draw);

// Draws one token from each row with the sampler at the same index, and returns the Draws. A row that
// cannot be sampled sets `error` on its own Draw; only a wrong argument throws.
Napi::Array sample_rows(Napi::Env env, sampler::Router& router, std::span<const sampler::Row> rows,
                        const Napi::Array& samplers);

// What a model asks of a reduction, whatever the request.
struct CanvasModel {
  // It is banned too.
  int32_t mask_token = sampler::kNoToken;
  float logit_cap = 0;
  // If set, the reduction finds each row's nucleus, and this is given the cells.
  std::function<void(const sampler::Canvas&, std::span<const sampler::CanvasCell>)> remember = {};
};

// Reduces each row as a CanvasRequest says, and returns the CanvasReduction.
Napi::Value reduce_rows(Napi::Env env, sampler::Router& router, std::span<const sampler::Row> rows,
                        const Napi::Value& request, int32_t threads, const CanvasModel& model = {});

}  // namespace gesso::binding
