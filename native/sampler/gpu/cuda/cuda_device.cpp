#include "sampler/gpu/cuda/cuda_device.h"

#include <array>
#include <bit>
#include <map>
#include <string_view>

#include "sampler/gpu/cuda/driver.h"
#include "sampler/gpu/cuda/resources.h"
#include "sampler/gpu/embedded.h"
#include "sampler/gpu/layout.h"

namespace gesso::sampler::gpu {
namespace cuda {
namespace {

// A card has one address space, so this buffer at address 0 holds every tensor, at an offset.
class Origin final : public Buffer {
 public:
  [[nodiscard]] void* contents() const override { return nullptr; }
  [[nodiscard]] const void* address() const override { return nullptr; }
};

class CudaBuffer final : public Buffer {
 public:
  CudaBuffer(const PrimaryContext& context, size_t bytes, Memory memory)
      : on_card_(context, driver().cuMemFree_v2), on_host_(context, driver().cuMemFreeHost) {
    if (memory == Memory::kDevice) {
      check(context.call(driver().cuMemAlloc_v2, &on_card_.handle, bytes), "allocate memory for sampling");
      address_ = on_card_.handle;
      return;
    }
    check(context.call(driver().cuMemHostAlloc, &on_host_.handle, bytes, kHostMemoryMapped),
          "pin memory for sampling");
    check(context.call(driver().cuMemHostGetDevicePointer_v2, &address_, on_host_.handle, 0U),
          "map pinned memory");
  }

  [[nodiscard]] void* contents() const override { return on_host_.handle; }
  [[nodiscard]] const void* address() const override { return std::bit_cast<const void*>(address_); }

 private:
  Owned<Address> on_card_;
  Owned<void*> on_host_;
  Address address_ = 0;
};

Address address_of(const void* pointer) { return std::bit_cast<Address>(pointer); }

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(Card card)
      : context_(card),
        module_(context_, driver().cuModuleUnload),
        stream_(context_, driver().cuStreamDestroy_v2),
        event_(context_, driver().cuEventDestroy_v2) {
    check(context_.call(driver().cuModuleLoadData, &module_.handle, ptx_source()),
          "compile the sampling kernels");
    for (const char* kernel : kKernels) {
      check(context_.call(driver().cuModuleGetFunction, &functions_[kernel], module_.handle, kernel),
            "find a sampling kernel");
    }
    check(context_.call(driver().cuStreamCreate, &stream_.handle, kStreamNonBlocking), "create a stream");
    check(context_.call(driver().cuEventCreate, &event_.handle, kEventUntimed), "create an event");
  }

  [[nodiscard]] std::string name() const override {
    std::array<char, 256> text{};
    check(driver().cuDeviceGetName(text.data(), text.size() - 1, context_.card()), "name the card");
    return text.data();
  }

  std::unique_ptr<Buffer> allocate(size_t bytes, Memory memory) override {
    return std::make_unique<CudaBuffer>(context_, bytes, memory);
  }

  Binding locate(const void* address, size_t /*bytes*/) override { return {&origin_, address_of(address)}; }

  void upload(const Buffer& buffer, std::span<const std::byte> bytes) override {
    check(context_.call(driver().cuMemcpyHtoDAsync_v2, address_of(buffer.address()), bytes.data(),
                        bytes.size(), stream_.handle),
          "copy to the card");
  }

  [[nodiscard]] bool can_follow() const override { return driver().cuCtxRecordEvent != nullptr; }

  // ggml's stream is private, but this event covers every stream of the context.
  void follow() override {
    check(context_.call(driver().cuCtxRecordEvent, context_.handle(), event_.handle),
          "mark the model's work");
    check(context_.call(driver().cuStreamWaitEvent, stream_.handle, event_.handle, 0U),
          "follow the model's work");
  }

  void launch(const Launch& launch) override {
    std::array<Address, 4> addresses{};
    std::array<void*, 5> arguments{const_cast<std::byte*>(launch.parameters.data())};
    for (size_t index = 0; index < addresses.size(); ++index) {
      addresses[index] = address_of(launch.bindings[index].buffer->address()) + launch.bindings[index].offset;
      arguments[index + 1] = &addresses[index];
    }
    check(context_.call(driver().cuLaunchKernel, functions_.at(launch.kernel), launch.columns, launch.rows,
                        1U, launch.threads, 1U, 1U, 0U, stream_.handle, arguments.data(), nullptr),
          "launch a sampling kernel");
  }

 private:
  void finish() override {
    check(context_.call(driver().cuStreamSynchronize, stream_.handle), "finish sampling");
  }

  void copy_out(const void* address, std::span<std::byte> bytes) override {
    check(context_.call(driver().cuMemcpyDtoHAsync_v2, bytes.data(), address_of(address), bytes.size(),
                        stream_.handle),
          "copy from the card");
    finish();
  }

  PrimaryContext context_;
  Owned<Module> module_;
  Owned<Stream> stream_;
  Owned<Event> event_;
  std::map<std::string_view, Function> functions_;
  Origin origin_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Device> open_cuda(const void* address) {
  return std::make_unique<cuda::CudaDevice>(cuda::card_of(address));
}

}  // namespace gesso::sampler::gpu
