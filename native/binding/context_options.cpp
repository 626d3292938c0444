#include "binding/context_options.h"

#include "binding/arguments.h"

namespace gesso::binding {
namespace {

llama::Adapter to_adapter(const Napi::Value& given) {
  const auto adapter = given.As<Napi::Object>();
  return {.path = to_text(adapter.Get("path")),
          .scale = adapter.Get("scale").As<Napi::Number>().FloatValue()};
}

}  // namespace

llama::ContextOptions to_context_options(const Napi::Object& options, const llama::Context* target) {
  const auto number_or = [&](const char* name, int64_t fallback) {
    const Napi::Value value = options.Get(name);
    return value.IsUndefined() ? fallback : value.As<Napi::Number>().Int64Value();
  };
  llama::ContextOptions read{.length = to_integer(options.Get("length")),
                             .batch_size = to_integer(options.Get("batchSize")),
                             .sequences = to_integer(options.Get("sequences")),
                             .outputs_per_sequence = to_integer(options.Get("outputsPerSequence")),
                             .threads = to_integer(options.Get("threads")),
                             .flash_attention = to_optional_flag(options.Get("flashAttention")),
                             .copy_logits = options.Get("copyLogits").ToBoolean(),
                             .precise_cache = options.Get("preciseCache").ToBoolean(),
                             .key_type = static_cast<ggml_type>(number_or("keyType", GGML_TYPE_F16)),
                             .value_type = static_cast<ggml_type>(number_or("valueType", GGML_TYPE_F16)),
                             .bidirectional = options.Get("bidirectional").ToBoolean(),
                             .expert_cache_bytes = static_cast<size_t>(number_or("expertCacheBytes", 0)),
                             .rollback = static_cast<int32_t>(number_or("rollback", 0))};
  if (const Napi::Value adapters = options.Get("adapters"); !adapters.IsUndefined()) {
    read.adapters = to_list(adapters, to_adapter);
  }
  if (const Napi::Value given = options.Get("states"); !given.IsUndefined()) {
    const auto states = given.As<Napi::Object>();
    read.states = {.layers = to_list(states.Get("layers"), to_integer),
                   .outputs_only = states.Get("outputsOnly").ToBoolean()};
  }
  if (target != nullptr) {
    const auto head = options.Get("head").As<Napi::Object>();
    read.head = {
        .target = target, .mtp = head.Get("mtp").ToBoolean(), .row_width = to_integer(head.Get("rowWidth"))};
  }
  return read;
}

}  // namespace gesso::binding
