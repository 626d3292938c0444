#include "binding/sampler_binding.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "binding/arguments.h"
#include "binding/exports.h"
#include "binding/sampler_config.h"
#include "sampler/core/canvas.h"
#include "sampler/sampler.h"
#include "sampler/survey.h"

namespace gesso::binding {
namespace {

constexpr napi_type_tag kSamplerTag{0x6f1c2a9be4d04c17, 0x8d53b7e0a2c9f461};

Napi::String to_js(Napi::Env env, std::string_view text) {
  return Napi::String::New(env, text.data(), text.size());
}

Napi::Object to_js(Napi::Env env, const sampler::Logprobs& logprobs, size_t most) {
  const size_t count = std::min(logprobs.top.size(), most);
  auto top = Napi::Array::New(env, count);
  for (uint32_t index = 0; index < count; ++index) {
    auto entry = Napi::Object::New(env);
    entry["token"] = logprobs.top[index].token;
    entry["logprob"] = logprobs.top[index].logprob;
    top[index] = entry;
  }
  auto result = Napi::Object::New(env);
  result["logprob"] = logprobs.logprob;
  result["top"] = top;
  return result;
}

// The fields of a Route.
void describe(const sampler::Dispatch& dispatch, Napi::Object result) {
  const Napi::Env env = result.Env();
  result["kernels"] = to_js(env, name_of(dispatch.target));
  if (dispatch.copied) result["copied"] = true;
  if (!dispatch.detour) return;
  auto detour = Napi::Object::New(env);
  detour["from"] = to_js(env, name_of(dispatch.detour->from));
  detour["cause"] = to_js(env, dispatch.detour->cause);
  detour["reason"] = to_js(env, dispatch.detour->reason);
  result["detour"] = detour;
}

class SamplerObject : public Napi::ObjectWrap<SamplerObject> {
 public:
  static Napi::Function define(Napi::Env env) {
    return DefineClass(
        env, "Sampler",
        {InstanceMethod<&SamplerObject::gauges>("gauges"), InstanceMethod<&SamplerObject::survey>("survey"),
         InstanceMethod<&SamplerObject::push>("push"), InstanceMethod<&SamplerObject::rewind>("rewind"),
         InstanceMethod<&SamplerObject::close>("close")});
  }

  static sampler::Sampler& inside(const Napi::Value& value) {
    if (!value.IsObject() || !value.As<Napi::Object>().CheckTypeTag(&kSamplerTag)) {
      throw Napi::TypeError::New(value.Env(), "each row needs a sampler from createSampler()");
    }
    return Unwrap(value.As<Napi::Object>())->held();
  }

  explicit SamplerObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info), sampler_(std::make_unique<sampler::Sampler>(sampler_from(info[0], info[1]))) {
    info.This().As<Napi::Object>().TypeTag(&kSamplerTag);
  }

 private:
  sampler::Sampler& held() {
    if (!sampler_) throw Napi::Error::New(Env(), "The sampler is closed");
    return *sampler_;
  }

  void close(const Napi::CallbackInfo& /*info*/) { sampler_.reset(); }

  void push(const Napi::CallbackInfo& info) { held().push(to_integer(info[0])); }

  void rewind(const Napi::CallbackInfo& info) { held().rewind(to_integer(info[0])); }

  Napi::Value gauges(const Napi::CallbackInfo& info) {
    const sampler::Gauges& gauges = held().gauges();
    auto result = Napi::Object::New(info.Env());
    result["last"] = gauges.last;
    result["mean"] = gauges.mean;
    result["low"] = static_cast<double>(gauges.low);
    result["total"] = static_cast<double>(gauges.total);
    return result;
  }

  Napi::Value survey(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    const auto logits = view_of<float>(info[0], napi_float32_array);
    const sampler::Row row{logits.data(), static_cast<int32_t>(logits.size()), sampler::Format::kF32};
    const sampler::Survey found = sampler::survey(held(), row, to_integer(info[1]));
    auto result = Napi::Object::New(env);
    result["probabilities"] = to_typed_array(env, found.probabilities);
    result["counts"] = to_typed_array(env, found.counts);
    result["entropy"] = found.entropy;
    result["draw"] = binding::to_js(env, held(), found.draw);
    return result;
  }

  std::unique_ptr<sampler::Sampler> sampler_;
};

// Lays the fields of cells out as typed arrays over one buffer, since making a buffer is the costly part.
class Columns {
 public:
  Columns(Napi::Env env, std::span<const sampler::CanvasCell> cells)
      : cells_(cells), buffer_(Napi::ArrayBuffer::New(env, cells.size_bytes())) {}

  // The wider fields come first, to stay aligned.
  template <typename Element>
  Napi::Value add(Element sampler::CanvasCell::* field) {
    auto array = Napi::TypedArrayOf<Element>::New(buffer_.Env(), cells_.size(), buffer_, used_);
    std::ranges::transform(cells_, array.Data(), field);
    used_ += cells_.size() * sizeof(Element);
    return array;
  }

 private:
  std::span<const sampler::CanvasCell> cells_;
  Napi::ArrayBuffer buffer_;
  size_t used_ = 0;
};

}  // namespace

void export_sampler(Napi::Env env, Napi::Object exports) {
  exports["Sampler"] = SamplerObject::define(env);
  export_sampler_replay(env, exports);
  export_sampler_trials(env, exports);
}

Napi::Object to_js(Napi::Env env, const sampler::Sampler& sampler, const sampler::Draw& draw) {
  auto result = Napi::Object::New(env);
  result["token"] = draw.token;
  describe(draw.dispatch, result);
  result["algorithm"] = to_js(env, name_of(draw.algorithm));
  if (draw.nan_count > 0) result["nanCount"] = draw.nan_count;
  if (draw.capped) result["capped"] = true;
  if (draw.expected) result["expected"] = *draw.expected;
  if (draw.token == sampler::kNoToken) {
    result["error"] =
        "No token can be chosen: every logit is NaN, -inf or banned. Check logit_bias and ignore_eos; if "
        "they are unset, whatever made the logits is faulty.";
    return result;
  }
  if (const int32_t count = sampler.settings().top_logprobs; count > 0) {
    auto logprobs = Napi::Object::New(env);
    logprobs["token"] = draw.token;
    logprobs["model"] = to_js(env, draw.model, count);
    logprobs["final"] = to_js(env, draw.final, count);
    result["logprobs"] = logprobs;
  }
  if (sampler.settings().trace) result["trace"] = to_typed_array(env, draw.trace.record(draw));
  return result;
}

sampler::Sampler& to_sampler(const Napi::Value& value) { return SamplerObject::inside(value); }

Napi::Array sample_rows(Napi::Env env, sampler::Router& router, std::span<const sampler::Row> rows,
                        const Napi::Array& samplers) {
  if (samplers.Length() != rows.size()) {
    throw Napi::RangeError::New(env, std::to_string(rows.size()) + " rows of logits came with " +
                                         std::to_string(samplers.Length()) + " samplers");
  }
  auto results = Napi::Array::New(env, rows.size());
  std::vector<sampler::Draw> draws(rows.size());
  std::vector<sampler::Sampler*> owners;
  std::vector<sampler::Request> requests;
  const auto flush = [&] {
    router.draw(requests);
    for (size_t index = owners.size() - requests.size(); index < owners.size(); ++index) {
      if (draws[index].token != sampler::kNoToken) owners[index]->advance(draws[index]);
      results[static_cast<uint32_t>(index)] = to_js(env, *owners[index], draws[index]);
    }
    requests.clear();
  };
  for (uint32_t index = 0; index < rows.size(); ++index) {
    sampler::Sampler* sampler = &to_sampler(samplers.Get(index));
    // A sampler's second row follows from its first.
    if (std::ranges::any_of(requests, [&](const auto& request) { return request.sampler == sampler; }))
      flush();
    owners.push_back(sampler);
    requests.push_back({sampler, sampler->next_step(), rows[index], &draws[index]});
  }
  flush();
  return results;
}

Napi::Value reduce_rows(Napi::Env env, sampler::Router& router, std::span<const sampler::Row> rows,
                        const Napi::Value& request, int32_t threads, const CanvasModel& model) {
  using sampler::CanvasCell;
  const auto fields = request.As<Napi::Object>();
  const sampler::Target target = target_from(fields.Get("backend"));
  std::vector<int32_t> banned;
  if (const Napi::Value given = fields.Get("banned"); !given.IsUndefined()) {
    const auto tokens = view_of<int32_t>(given, napi_int32_array);
    banned.assign(tokens.begin(), tokens.end());
  }
  if (model.mask_token != sampler::kNoToken) banned.push_back(model.mask_token);
  std::ranges::sort(banned);
  const sampler::Canvas canvas{.rows = rows,
                               .uniforms = view_of<double>(fields.Get("uniforms"), napi_float64_array),
                               .temperature = fields.Get("temperature").As<Napi::Number>().DoubleValue(),
                               .untempered = fields.Get("untempered").ToBoolean(),
                               .banned = banned,
                               .logit_cap = model.logit_cap,
                               .finds_nuclei = model.remember != nullptr};
  std::vector<CanvasCell> cells(rows.size());
  auto result = Napi::Object::New(env);
  describe(router.reduce(canvas, target, threads, cells), result);
  if (fields.Get("check").ToBoolean()) result["mismatches"] = router.check(canvas, threads, cells);
  if (model.remember) model.remember(canvas, cells);
  Columns columns(env, cells);
  result["entropy"] = columns.add(&CanvasCell::entropy);
  result["confidence"] = columns.add(&CanvasCell::confidence);
  result["margin"] = columns.add(&CanvasCell::margin);
  result["drawnProbability"] = columns.add(&CanvasCell::drawn_probability);
  result["argmax"] = columns.add(&CanvasCell::argmax);
  result["drawn"] = columns.add(&CanvasCell::drawn);
  result["nanCount"] = columns.add(&CanvasCell::nan_count);
  return result;
}

}  // namespace gesso::binding
