#include "binding/tokenizer_binding.h"

#include <map>
#include <memory>
#include <mutex>

#include "binding/arguments.h"

namespace gesso::binding {
namespace {

using SharedTokenizer = std::shared_ptr<const llama::Tokenizer>;

// A large vocabulary takes 100 MB and a second to load, so threads that give the same key share one.
SharedTokenizer open_tokenizer(const std::string& path, const Napi::Value& key) {
  if (key.IsUndefined()) return std::make_shared<const llama::Tokenizer>(path);
  static std::mutex mutex;
  static std::map<std::string, SharedTokenizer::weak_type> opened;
  const std::scoped_lock lock(mutex);
  auto& entry = opened[to_text(key)];
  SharedTokenizer tokenizer = entry.lock();
  if (!tokenizer) entry = tokenizer = std::make_shared<const llama::Tokenizer>(path);
  return tokenizer;
}

class TokenizerObject : public Napi::ObjectWrap<TokenizerObject> {
 public:
  explicit TokenizerObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info), tokenizer_(open_tokenizer(to_text(info[0]), info[1])) {}

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Tokenizer",
                       {InstanceMethod<&TokenizerObject::tokenize>("tokenize"),
                        InstanceMethod<&TokenizerObject::tables>("tables"),
                        InstanceMethod<&TokenizerObject::chat_template>("chatTemplate")});
  }

 private:
  Napi::Value tokenize(const Napi::CallbackInfo& info) {
    return to_typed_array(info.Env(), tokenizer_->tokenize(to_text(info[0])));
  }

  Napi::Value tables(const Napi::CallbackInfo& info) { return to_js(info.Env(), tokenizer_->tables()); }

  Napi::Value chat_template(const Napi::CallbackInfo& info) {
    return text_or_null(info.Env(), tokenizer_->chat_template());
  }

  SharedTokenizer tokenizer_;
};

llama::ChatMessage to_message(const Napi::Value& value) {
  const auto message = value.As<Napi::Object>();
  return {.role = to_text(message.Get("role")), .content = to_text(message.Get("content"))};
}

Napi::Value format_built_in(const Napi::CallbackInfo& info) {
  return text_or_null(info.Env(), llama::format_built_in(to_text(info[0]), to_list(info[1], to_message),
                                                         info[2].ToBoolean()));
}

}  // namespace

Napi::Value to_js(Napi::Env env, const llama::VocabularyTables& tables) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("bytes", to_typed_array(env, tables.bytes));
  result.Set("offsets", to_typed_array(env, tables.offsets));
  result.Set("attributes", to_typed_array(env, tables.attributes));
  result.Set("endTokens", to_typed_array(env, tables.end_tokens));
  result.Set("suppressedTokens", to_typed_array(env, tables.suppressed_tokens));
  result.Set("bos", tables.bos);
  result.Set("eos", tables.eos);
  result.Set("prefix", tables.prefix);
  result.Set("suffix", tables.suffix);
  result.Set("middle", tables.middle);
  result.Set("addsBos", tables.adds_bos);
  return result;
}

void export_tokenizer(Napi::Env env, Napi::Object exports) {
  exports.Set("Tokenizer", TokenizerObject::define(env));
  exports.Set("formatBuiltIn", Napi::Function::New(env, format_built_in));
}

}  // namespace gesso::binding
