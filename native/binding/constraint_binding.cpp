#include "binding/constraint_binding.h"

#include <memory>

#include "binding/arguments.h"

namespace gesso::binding {
namespace {

using LexiconHandle = Napi::External<std::shared_ptr<grammar::Lexicon>>;

constexpr napi_type_tag kLexiconTag{0x6a1f0c53d2b84e97, 0x93c7e05a41fd2b68};
constexpr napi_type_tag kConstraintTag{0x2d84b7e19c0a4f35, 0xb15e68c3f7a2049d};

std::span<const int32_t> integers(const Napi::Value& value) {
  return view_of<int32_t>(value, napi_int32_array);
}

std::span<const uint8_t> bytes(const Napi::Value& value) { return view_of<uint8_t>(value, napi_uint8_array); }

Napi::Value create_lexicon(const Napi::CallbackInfo& info) {
  auto lexicon = std::make_shared<grammar::Lexicon>(bytes(info[0]), integers(info[1]), integers(info[2]),
                                                    integers(info[3]));
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the handle's finaliser deletes it.
  const auto handle =
      LexiconHandle::New(info.Env(), new std::shared_ptr<grammar::Lexicon>(std::move(lexicon)),
                         [](Napi::Env /*env*/, std::shared_ptr<grammar::Lexicon>* owned) { delete owned; });
  handle.TypeTag(&kLexiconTag);
  return handle;
}

std::unique_ptr<grammar::Constraint> constraint_from(const Napi::Value& lexicon, const Napi::Object& spec) {
  if (!lexicon.IsExternal() || !lexicon.As<LexiconHandle>().CheckTypeTag(&kLexiconTag)) {
    throw Napi::TypeError::New(lexicon.Env(), "A lexicon was expected");
  }
  return std::make_unique<grammar::Constraint>(
      *lexicon.As<LexiconHandle>().Data(),
      grammar::Network(to_integer(spec.Get("nodeCount")), integers(spec.Get("edges"))),
      integers(spec.Get("shownTokens")), bytes(spec.Get("opening")));
}

class ConstraintObject : public Napi::ObjectWrap<ConstraintObject> {
 public:
  explicit ConstraintObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info), constraint_(constraint_from(info[0], info[1].As<Napi::Object>())) {
    info.This().As<Napi::Object>().TypeTag(&kConstraintTag);
  }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(
        env, "Constraint",
        {InstanceMethod<&ConstraintObject::allows>("allows"),
         InstanceMethod<&ConstraintObject::allowed>("allowed"),
         InstanceMethod<&ConstraintObject::bytes_after>("bytesAfter"),
         InstanceMethod<&ConstraintObject::push>("push"), InstanceMethod<&ConstraintObject::rewind>("rewind"),
         InstanceMethod<&ConstraintObject::close>("close")});
  }

  grammar::Constraint& inside() {
    if (!constraint_) throw Napi::Error::New(Env(), "The constraint is closed");
    return *constraint_;
  }

 private:
  Napi::Value allows(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), inside().allows(to_integer(info[0])));
  }

  Napi::Value allowed(const Napi::CallbackInfo& info) {
    const std::span<const uint32_t> mask = inside().allowed();
    return to_typed_array(info.Env(), std::vector(mask.begin(), mask.end()));
  }

  Napi::Value bytes_after(const Napi::CallbackInfo& info) {
    return to_typed_array(info.Env(), inside().bytes_after(bytes(info[0])));
  }

  void push(const Napi::CallbackInfo& info) { inside().accept(to_integer(info[0])); }

  void rewind(const Napi::CallbackInfo& info) { inside().rewind(to_integer(info[0])); }

  void close(const Napi::CallbackInfo& /*info*/) { constraint_.reset(); }

  std::unique_ptr<grammar::Constraint> constraint_;
};

}  // namespace

void export_constraint(Napi::Env env, Napi::Object exports) {
  exports.Set("createLexicon", Napi::Function::New(env, create_lexicon));
  exports.Set("Constraint", ConstraintObject::define(env));
}

grammar::Constraint& to_constraint(const Napi::Value& value) {
  if (!value.IsObject() || !value.As<Napi::Object>().CheckTypeTag(&kConstraintTag)) {
    throw Napi::TypeError::New(value.Env(), "A constraint was expected");
  }
  return ConstraintObject::Unwrap(value.As<Napi::Object>())->inside();
}

}  // namespace gesso::binding
