#include "models/cuda/card.h"

#include <ggml-backend-impl.h>

#include <array>
#include <stdexcept>
#include <string>

#include "models/ggml/tensor_group.h"
#include "sampler/gpu/cuda/driver.h"
#include "sampler/gpu/cuda/resources.h"

namespace gesso::models::cuda {
namespace {

namespace nvidia = sampler::gpu::cuda;
using nvidia::check;
using nvidia::driver;
using nvidia::product_driver;

// Major versions. Ampere's kernels run on any later card, and Hopper's on Hopper alone.
constexpr int kAmpere = 8;
constexpr int kHopper = 9;
// In the order of Kernel.
constexpr std::array kNames{"prepare_inputs", "sort_choices", "multiply_narrow", "multiply_wide"};

std::string ptx_source(bool for_hopper) {
  const std::initializer_list<const char*> ampere{
#include "models/cuda/generated/ampere.embed"
  };
  const std::initializer_list<const char*> hopper{
#include "models/cuda/generated/hopper.embed"
  };
  std::string text;
  for (const char* piece : for_hopper ? hopper : ampere) text += piece;
  return text;
}

// ggml's numbers for its devices need not be the driver's.
nvidia::Card card_of(ggml_backend_t backend) {
  TensorGroup group(backend->device, 1);
  const ggml_tensor* tensor = group.add(GGML_TYPE_F32, {1, 1, 1, 1});
  group.allocate();
  return nvidia::card_of(tensor->data);
}

// ggml keeps its stream to itself, but will record an event on it, or wait for one. That also draws its
// stream into a capture of ours, where the events become the plain edges of one CUDA graph.
class CardQueue final : public Queue {
 public:
  CardQueue(ggml_backend_t backend, bool may_use_hopper)
      : backend_(backend),
        context_(card_of(backend)),
        module_(context_, driver().cuModuleUnload),
        stream_(context_, driver().cuStreamDestroy_v2),
        event_(context_, driver().cuEventDestroy_v2),
        shared_bytes_(attribute(nvidia::kCardMostSharedBytes)),
        is_hopper_(may_use_hopper && attribute(nvidia::kCardMajorVersion) == kHopper) {
    if (attribute(nvidia::kCardMajorVersion) < kAmpere)
      throw std::runtime_error("the card is older than Ampere");
    check(context_.call(driver().cuModuleLoadData, &module_.handle, ptx_source(is_hopper_).c_str()),
          "compile the products' kernels");
    for (size_t index = 0; index < kNames.size(); ++index) {
      check(context_.call(driver().cuModuleGetFunction, &functions_[index], module_.handle, kNames[index]),
            "find a product's kernel");
      check(context_.call(product_driver().cuFuncSetAttribute, functions_[index],
                          nvidia::kFunctionMostSharedBytes, shared_bytes_),
            "give a kernel its shared memory");
    }
    check(context_.call(driver().cuStreamCreate, &stream_.handle, nvidia::kStreamNonBlocking),
          "create a stream");
    check(context_.call(driver().cuEventCreate, &event_.handle, nvidia::kEventUntimed), "create an event");
  }

  [[nodiscard]] Capabilities capabilities() const override {
    return {static_cast<uint32_t>(shared_bytes_), is_hopper_ ? kHopperTilings : kAmpereTilings};
  }

  void launch(const Launch& launch) override {
    auto job = launch.job;
    void* argument = std::visit([](auto& record) -> void* { return &record; }, job);
    check(context_.call(driver().cuLaunchKernel, functions_[static_cast<size_t>(launch.kernel)],
                        launch.blocks_x, launch.blocks_y, 1U, launch.threads, 1U, 1U, launch.shared_bytes,
                        stream_.handle, &argument, nullptr),
          "launch a product's kernel");
  }

  void follow_ggml() override {
    ggml_backend_event event{backend_->device, event_.handle};
    backend_->iface.event_record(backend_, &event);
    check(context_.call(driver().cuStreamWaitEvent, stream_.handle, event_.handle, 0U), "follow ggml's work");
  }

  void lead_ggml() override {
    check(context_.call(product_driver().cuEventRecord, event_.handle, stream_.handle), "mark a product");
    ggml_backend_event event{backend_->device, event_.handle};
    backend_->iface.event_wait(backend_, &event);
  }

  std::function<void()> record(std::function<void()> work) override {
    const nvidia::ProductDriver& calls = product_driver();
    nvidia::Owned<nvidia::Graph> graph(context_, calls.cuGraphDestroy);
    const auto end_capture = [&] {
      return context_.call(calls.cuStreamEndCapture, stream_.handle, &graph.handle);
    };
    check(context_.call(calls.cuStreamBeginCapture_v2, stream_.handle, nvidia::kCaptureRelaxed),
          "record a pass");
    try {
      work();
    } catch (...) {
      end_capture();
      throw;
    }
    check(end_capture(), "record a pass");
    auto executable =
        std::make_shared<nvidia::Owned<nvidia::ExecutableGraph>>(context_, calls.cuGraphExecDestroy);
    check(context_.call(calls.cuGraphInstantiateWithFlags, &executable->handle, graph.handle, 0ULL),
          "prepare a recorded pass");
    return [this, executable] {
      check(context_.call(product_driver().cuGraphLaunch, executable->handle, stream_.handle),
            "run a recorded pass");
    };
  }

 private:
  [[nodiscard]] int attribute(int which) const {
    int value = 0;
    check(product_driver().cuDeviceGetAttribute(&value, which, context_.card()), "describe the card");
    return value;
  }

  ggml_backend_t backend_;
  nvidia::PrimaryContext context_;
  nvidia::Owned<nvidia::Module> module_;
  nvidia::Owned<nvidia::Stream> stream_;
  nvidia::Owned<nvidia::Event> event_;
  int shared_bytes_;
  bool is_hopper_;
  std::array<nvidia::Function, kNames.size()> functions_{};
};

}  // namespace

std::unique_ptr<Queue> open_card(ggml_backend_t backend, bool may_use_hopper) {
  return std::make_unique<CardQueue>(backend, may_use_hopper);
}

}  // namespace gesso::models::cuda
