#include <cmath>
#include <span>
#include <stdexcept>
#include <vector>

#include "binding/arguments.h"
#include "binding/context_draw.h"
#include "binding/context_options.h"
#include "binding/exports.h"
#include "binding/model_binding.h"
#include "binding/sampler_binding.h"
#include "binding/tokenizer_binding.h"
#include "llama/context.h"
#include "llama/masked_context.h"

namespace gesso::binding {
namespace {

using Part = llama::Context::Part;

constexpr napi_type_tag kContextTag{0x3f8a61d29c4e47b5ULL, 0xa2706be5d1f3984cULL};

llama::Run to_run(const Napi::Object& run) {
  const Napi::Value embeddings = run.Get("embeddings");
  const Napi::Value coordinates = run.Get("coordinates");
  return {.sequence = to_integer(run.Get("sequence")),
          .position = to_integer(run.Get("position")),
          .tokens = view_of<int32_t>(run.Get("tokens"), napi_int32_array),
          .outputs = to_integer(run.Get("outputs")),
          .embeddings = embeddings.IsUndefined() ? std::span<const float>()
                                                 : view_of<float>(embeddings, napi_float32_array),
          .coordinates = coordinates.IsUndefined() ? std::span<const int32_t>()
                                                   : view_of<int32_t>(coordinates, napi_int32_array),
          .bidirectional = run.Get("bidirectional").ToBoolean()};
}

class ContextObject : public Napi::ObjectWrap<ContextObject> {
 public:
  explicit ContextObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info),
        context_(to_model(info[0]), to_context_options(info[1].As<Napi::Object>(), hold_target(info[1]))) {
    info.This().As<Napi::Object>().TypeTag(&kContextTag);
  }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Context",
                       {InstanceAccessor<&ContextObject::copy_reason>("copyReason"),
                        InstanceAccessor<&ContextObject::needs_checkpoints>("needsCheckpoints"),
                        InstanceMethod<&ContextObject::decode>("decode"),
                        InstanceMethod<&ContextObject::sample>("sample"),
                        InstanceAccessor<&ContextObject::lockstep>("lockstep"),
                        InstanceAccessor<&ContextObject::rollback>("rollback"),
                        InstanceAccessor<&ContextObject::vocabulary_size>("vocabularySize"),
                        InstanceMethod<&ContextObject::try_decode>("tryDecode"),
                        InstanceAccessor<&ContextObject::overlaps>("overlaps"),
                        InstanceMethod<&ContextObject::finish>("finish"),
                        InstanceMethod<&ContextObject::draw>("draw"),
                        InstanceMethod<&ContextObject::piece>("piece"),
                        InstanceMethod<&ContextObject::tables>("tables"),
                        InstanceMethod<&ContextObject::tokenize>("tokenize"),
                        InstanceMethod<&ContextObject::states>("states"),
                        InstanceMethod<&ContextObject::encode>("encode"),
                        InstanceMethod<&ContextObject::cut_vocabulary>("cutVocabulary"),
                        InstanceAccessor<&ContextObject::scored_tokens>("scoredTokens"),
                        InstanceMethod<&ContextObject::share>("share"),
                        InstanceMethod<&ContextObject::save>("save"),
                        InstanceMethod<&ContextObject::load<Part::kWhole>>("load"),
                        InstanceMethod<&ContextObject::truncate>("truncate"),
                        InstanceMethod<&ContextObject::checkpoint>("checkpoint"),
                        InstanceMethod<&ContextObject::load<Part::kRunning>>("restore")});
  }

 private:
  const llama::Context* hold_target(const Napi::Value& options) {
    const Napi::Value head = options.As<Napi::Object>().Get("head");
    if (head.IsUndefined()) return nullptr;
    const auto target = head.As<Napi::Object>().Get("target").As<Napi::Object>();
    if (!target.CheckTypeTag(&kContextTag)) throw Napi::TypeError::New(head.Env(), "A context was expected");
    target_ = Napi::Persistent(target);
    return &Unwrap(target)->context_;
  }

  Napi::Value copy_reason(const Napi::CallbackInfo& info) {
    return text_or_null(info.Env(), context_.copy_reason());
  }

  Napi::Value needs_checkpoints(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), context_.needs_checkpoints());
  }

  Napi::Value lockstep(const Napi::CallbackInfo& info) {
    const llama::BatchLimits& limits = context_.limits();
    if (!limits.lockstep) return Napi::String::New(info.Env(), "none");
    return Napi::String::New(info.Env(), limits.allows_gaps ? "equal-runs" : "equal-neighbours");
  }

  Napi::Value rollback(const Napi::CallbackInfo& info) {
    return Napi::Number::New(
        info.Env(), context_.limits().lockstep ? static_cast<double>(context_.rollback()) : INFINITY);
  }

  Napi::Value vocabulary_size(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), context_.model().vocabulary_size());
  }

  Napi::Value piece(const Napi::CallbackInfo& info) {
    return to_typed_array(info.Env(), context_.model().piece(to_integer(info[0]), info[1].ToBoolean()));
  }

  Napi::Value tokenize(const Napi::CallbackInfo& info) {
    return to_typed_array(info.Env(), context_.model().tokenize(to_text(info[0]), /*add_special=*/false));
  }

  Napi::Value states(const Napi::CallbackInfo& info) {
    auto rows = Napi::Float32Array::New(info.Env(), context_.states_size());
    context_.read_states({rows.Data(), rows.ElementLength()});
    return rows;
  }

  void encode(const Napi::CallbackInfo& info) {
    context_.encode(view_of<float>(info[0], napi_float32_array), to_integer(info[1]));
  }

  void cut_vocabulary(const Napi::CallbackInfo& info) { context_.cut_vocabulary(to_integer(info[0])); }

  Napi::Value scored_tokens(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), context_.scored_tokens());
  }

  Napi::Value tables(const Napi::CallbackInfo& info) {
    return to_js(info.Env(), llama::tables_of(context_.model()));
  }

  Napi::Value overlaps(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), context_.overlaps());
  }

  Napi::Value finish(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), context_.finish());
  }

  void decode(const Napi::CallbackInfo& info) {
    launch(info);
    context_.finish();
  }

  void launch(const Napi::CallbackInfo& info) {
    const auto runs = info[0].As<Napi::Array>();
    runs_.clear();
    for (uint32_t index = 0, count = runs.Length(); index < count; ++index) {
      runs_.push_back(to_run(runs.Get(index).As<Napi::Object>()));
    }
    context_.launch(runs_);
  }

  Napi::Value try_decode(const Napi::CallbackInfo& info) {
    try {
      launch(info);
    } catch (const llama::ContextFull&) {
      return Napi::Boolean::New(info.Env(), false);
    }
    return Napi::Boolean::New(info.Env(), true);
  }

  Napi::Value draw(const Napi::CallbackInfo& info) {
    std::span<const sampler::Row> rows = context_.rows();
    if (!info[1].IsUndefined()) {
      const auto row = static_cast<size_t>(to_integer(info[1]));
      if (row >= rows.size()) throw std::invalid_argument("The step has no such row.");
      rows = rows.subspan(row, 1);
    }
    return drawer_.draw(info[0].As<Napi::Array>(), context_.router(), rows);
  }

  Napi::Value sample(const Napi::CallbackInfo& info) {
    return sample_rows(info.Env(), context_.router(), context_.rows(), info[0].As<Napi::Array>());
  }

  Napi::Value truncate(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), context_.truncate(to_integer(info[0]), to_integer(info[1])));
  }

  void share(const Napi::CallbackInfo& info) { context_.share(to_integer(info[0]), to_integer(info[1])); }

  // A state can be gigabytes, so it is written straight into the array.
  Napi::Value saved(Napi::Env env, int32_t sequence, Part part, double most_bytes) {
    const size_t size = context_.saved_size(sequence, part);
    if (static_cast<double>(size) > most_bytes) return env.Null();
    auto state = Napi::Uint8Array::New(env, size);
    return context_.save(sequence, part, {state.Data(), size}) ? state : env.Null();
  }

  Napi::Value save(const Napi::CallbackInfo& info) {
    return saved(info.Env(), to_integer(info[0]), Part::kWhole, info[1].As<Napi::Number>().DoubleValue());
  }

  Napi::Value checkpoint(const Napi::CallbackInfo& info) {
    const Napi::Value state = saved(info.Env(), to_integer(info[0]), Part::kRunning, INFINITY);
    // An empty one fails to be restored, and the prompt is then read again.
    return state.IsNull() ? Napi::Uint8Array::New(info.Env(), 0) : state;
  }

  template <Part part>
  Napi::Value load(const Napi::CallbackInfo& info) {
    const auto state = view_of<uint8_t>(info[1], napi_uint8_array);
    return Napi::Boolean::New(info.Env(), !state.empty() && context_.load(to_integer(info[0]), part, state));
  }

  // Keeps a head's target from being collected.
  Napi::ObjectReference target_;
  llama::Context context_;
  StepDrawer drawer_;
  // Reused from step to step.
  std::vector<llama::Run> runs_;
};

class MaskedContextObject : public Napi::ObjectWrap<MaskedContextObject> {
 public:
  explicit MaskedContextObject(const Napi::CallbackInfo& info)
      : MaskedContextObject(info, to_context_options(info[1].As<Napi::Object>())) {}

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "MaskedContext",
                       {InstanceAccessor<&MaskedContextObject::copy_reason>("copyReason"),
                        InstanceMethod<&MaskedContextObject::forward>("forward"),
                        InstanceMethod<&MaskedContextObject::keep_unconditional>("keepUnconditional"),
                        InstanceMethod<&MaskedContextObject::guide>("guide"),
                        InstanceMethod<&MaskedContextObject::reduce>("reduce")});
  }

 private:
  MaskedContextObject(const Napi::CallbackInfo& info, const llama::ContextOptions& options)
      : ObjectWrap(info),
        masked_(to_model(info[0]), options, to_integer(info[2])),
        threads_(options.threads) {}

  Napi::Value copy_reason(const Napi::CallbackInfo& info) {
    return text_or_null(info.Env(), masked_.context().copy_reason());
  }

  void forward(const Napi::CallbackInfo& info) {
    masked_.forward(to_integer(info[0]), view_of<int32_t>(info[1], napi_int32_array),
                    view_of<int32_t>(info[2], napi_int32_array));
  }

  void keep_unconditional(const Napi::CallbackInfo& /*info*/) { masked_.keep_unconditional(); }

  void guide(const Napi::CallbackInfo& info) { masked_.guide(info[0].As<Napi::Number>().FloatValue()); }

  Napi::Value reduce(const Napi::CallbackInfo& info) {
    return reduce_rows(info.Env(), masked_.router(), masked_.predictions(), info[0], threads_,
                       {masked_.mask_token()});
  }

  llama::MaskedContext masked_;
  int32_t threads_;
};

}  // namespace

void export_context(Napi::Env env, Napi::Object exports) {
  exports.Set("Context", ContextObject::define(env));
  exports.Set("MaskedContext", MaskedContextObject::define(env));
}

}  // namespace gesso::binding
