#include <cctype>
#include <memory>
#include <stdexcept>

#include "binding/arguments.h"
#include "binding/exports.h"
#include "llama/api.h"
#include "llama/cpu/device.h"
#include "llama/cpu/packed_weights.h"
#include "models/kernel_trial.h"

namespace gesso::binding {
namespace {

using llama::cpu::kAttention;
using llama::cpu::kDeltaNet;
using llama::cpu::KernelChoice;
using llama::cpu::kPackedTypes;
using llama::cpu::Work;

std::string name_of(Work work) {
  if (work == kAttention) return "attention";
  if (work == kDeltaNet) return "delta net";
  std::string name = llama::api().ggml_get_type_traits(work.type)->type_name;
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return work.op == GGML_OP_MUL_MAT_ID ? name + " expert" : name;
}

// All our kernels, for the widest instruction set that the processor has.
KernelChoice best_kernels(int32_t threads) {
  if (threads < 1) throw std::invalid_argument("The kernels need at least one thread.");
  const auto first = [](const auto& list) { return list.empty() ? nullptr : list.front(); };
  return {.products = first(kernels::supported_product_kernels()),
          .attention = first(kernels::supported_attention_kernels()),
          .delta_net = first(kernels::supported_delta_net_kernels()),
          .threads = threads};
}

// Each kind of work that we have a kernel for, and the name of its instruction set.
std::vector<std::pair<Work, const char*>> offered_work() {
  const KernelChoice best = best_kernels(1);
  std::vector<std::pair<Work, const char*>> offered;
  if (best.products != nullptr) {
    for (const ggml_op op : {GGML_OP_MUL_MAT, GGML_OP_MUL_MAT_ID}) {
      for (const ggml_type type : kPackedTypes) offered.emplace_back(Work{op, type}, best.products->name);
    }
  }
  if (best.attention != nullptr) offered.emplace_back(kAttention, best.attention->name);
  if (best.delta_net != nullptr) offered.emplace_back(kDeltaNet, best.delta_net->name);
  return offered;
}

Work to_work(const Napi::Value& value) {
  const std::string name = to_text(value);
  for (const auto& [work, instruction_set] : offered_work()) {
    if (name_of(work) == name) return work;
  }
  throw std::invalid_argument("Gesso has no kernel for " + name + " on this processor.");
}

Napi::Value offered_kernels(const Napi::CallbackInfo& info) {
  auto offered = Napi::Object::New(info.Env());
  for (const auto& [work, instruction_set] : offered_work()) offered.Set(name_of(work), instruction_set);
  return offered;
}

void use_kernels(const Napi::CallbackInfo& info) {
  const auto options = info[0].As<Napi::Object>();
  const std::vector<Work> ours = to_list(options.Get("work"), to_work);
  const auto is_ours = [&](Work work) { return std::ranges::find(ours, work) != ours.end(); };
  KernelChoice choice = best_kernels(to_integer(options.Get("threads")));
  choice.weight_types = choice.expert_types = 0;
  for (size_t index = 0; index < kPackedTypes.size(); ++index) {
    if (is_ours({GGML_OP_MUL_MAT, kPackedTypes[index]})) choice.weight_types |= 1U << index;
    if (is_ours({GGML_OP_MUL_MAT_ID, kPackedTypes[index]})) choice.expert_types |= 1U << index;
  }
  if ((choice.weight_types | choice.expert_types) == 0) choice.products = nullptr;
  if (!is_ours(kAttention)) choice.attention = nullptr;
  if (!is_ours(kDeltaNet)) choice.delta_net = nullptr;
  const auto read_switch = [&](const char* name, bool& value) {
    if (const Napi::Value given = options.Get(name); given.IsBoolean()) value = given.As<Napi::Boolean>();
  };
  read_switch("packs", choice.packs);
  read_switch("packsEmbedding", choice.packs_embedding);
  llama::cpu::use_kernels(choice);
  llama::cpu::reset_work_counts();
}

Napi::Object to_sides(Napi::Env env, double ours, double ggml) {
  auto sides = Napi::Object::New(env);
  sides.Set("ours", ours);
  sides.Set("ggml", ggml);
  return sides;
}

Napi::Value kernel_counts(const Napi::CallbackInfo& info) {
  auto counts = Napi::Object::New(info.Env());
  for (const auto& [work, ours, ggml] : llama::cpu::work_counts())
    counts.Set(name_of(work), to_sides(info.Env(), static_cast<double>(ours), static_cast<double>(ggml)));
  return counts;
}

class TrialObject : public Napi::ObjectWrap<TrialObject> {
 public:
  static Napi::Function define(Napi::Env env) {
    return DefineClass(
        env, "KernelTrial",
        {InstanceMethod<&TrialObject::difference>("difference"), InstanceMethod<&TrialObject::time>("time"),
         InstanceMethod<&TrialObject::meeting_time>("meetingTime"),
         InstanceMethod<&TrialObject::close>("close")});
  }

  explicit TrialObject(const Napi::CallbackInfo& info) : ObjectWrap(info) {
    KernelChoice choice = best_kernels(to_integer(info[0]));
    choice.packs = info[1].ToBoolean();
    trial_ = std::make_unique<models::KernelTrial>(choice);
  }

 private:
  models::KernelTrial& trial() {
    if (!trial_) throw std::logic_error("The trial is closed.");
    return *trial_;
  }

  Napi::Value difference(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), trial().difference(to_work(info[0])));
  }

  Napi::Value time(const Napi::CallbackInfo& info) {
    const auto [ours, ggml] = trial().time(to_work(info[0]), to_integer(info[1]));
    return to_sides(info.Env(), ours, ggml);
  }

  Napi::Value meeting_time(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), trial().meeting_time());
  }

  void close(const Napi::CallbackInfo& /*info*/) { trial_.reset(); }

  std::unique_ptr<models::KernelTrial> trial_;
};

}  // namespace

void export_cpu_kernels(Napi::Env env, Napi::Object exports) {
  exports.Set("offeredKernels", Napi::Function::New(env, offered_kernels));
  exports.Set("useKernels", Napi::Function::New(env, use_kernels));
  exports.Set("kernelCounts", Napi::Function::New(env, kernel_counts));
  exports.Set("KernelTrial", TrialObject::define(env));
}

}  // namespace gesso::binding
