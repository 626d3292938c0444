#include "sampler/gpu/metal/metal_device.h"

#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "platform/shared_library.h"
#include "sampler/gpu/embedded.h"
#include "sampler/gpu/metal/metal_buffer.h"
#include "sampler/gpu/metal/objc.h"

namespace gesso::sampler::gpu {
namespace {

using objc::Id;
using objc::Owned;
using objc::Pool;
using objc::send;
using objc::UInteger;

constexpr long kMathModeSafe = 0;
constexpr UInteger kLanguageVersion3 = 3 << 16;
constexpr UInteger kStatusCompleted = 4;

// MTLSize.
struct Size {
  UInteger width;
  UInteger height;
  UInteger depth;
};

[[noreturn]] void fail(const std::string& what, Id error) {
  const std::string cause = objc::text_of(send<Id>(error, "localizedDescription"));
  throw std::runtime_error(cause.empty() ? what : what + ": " + cause);
}

Owned system_device() {
  const platform::SharedLibrary metal("/System/Library/Frameworks/Metal.framework/Metal");
  // A process with no window is given a default device only once it has Core Graphics.
  const platform::SharedLibrary graphics("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics");
  Id (*create)() = nullptr;
  metal.bind("MTLCreateSystemDefaultDevice", create);
  const Pool pool;
  Owned device(create());
  if (!device) throw std::runtime_error("Metal found no GPU");
  if (!send<bool>(device.get(), "hasUnifiedMemory"))
    throw std::runtime_error("the GPU does not share the CPU's memory");
  return device;
}

Owned compile(Id device) {
  const Pool pool;
  const Owned options(send<Id>(objc::runtime().find_class("MTLCompileOptions"), "new"));
  // The default depends on the program that loaded us, and can be too old for 64-bit integers in buffers.
  send(options.get(), "setLanguageVersion:", kLanguageVersion3);
  // Fast math, the default, assumes that no logit is infinite or NaN. macOS 15 renamed the switch.
  send(options.get(), "setFastMathEnabled:", false);
  if (send<bool>(options.get(), "respondsToSelector:", objc::runtime().selector("setMathMode:"))) {
    send(options.get(), "setMathMode:", kMathModeSafe);
  }
  Id error = nullptr;
  Id source = objc::to_string(std::string(metal_source()).c_str());
  Owned library(send<Id>(device, "newLibraryWithSource:options:error:", source, options.get(), &error));
  if (!library) fail("Metal could not compile the kernels", error);
  return library;
}

class MetalDevice final : public Device {
 public:
  MetalDevice() : device_(system_device()), library_(compile(device_.get())) {
    const Pool pool;
    queue_.reset(send<Id>(device_.get(), "newCommandQueue"));
    if (!queue_) throw std::runtime_error("Metal could not make a command queue");
  }

  ~MetalDevice() override { discard(); }

  [[nodiscard]] std::string name() const override {
    const Pool pool;
    return objc::text_of(send<Id>(device_.get(), "name"));
  }

  std::unique_ptr<Buffer> allocate(size_t bytes, Memory /*memory*/) override {
    return std::make_unique<MetalBuffer>(device_.get(), bytes);
  }

  // The mapping is never kept for another step: ggml may by then have put other pages at the same address.
  Binding locate(const void* address, size_t bytes) override {
    const MetalBuffer& pages = located_.emplace(device_.get(), address, bytes);
    return {&pages, static_cast<size_t>(static_cast<const char*>(address) -
                                        static_cast<const char*>(pages.address()))};
  }

  void upload(const Buffer& buffer, std::span<const std::byte> bytes) override {
    if (!bytes.empty()) std::memcpy(buffer.contents(), bytes.data(), bytes.size());
  }

  // One serial encoder takes all of a step's launches, so each sees what the last one wrote.
  void launch(const Launch& launch) override {
    try {
      encode(launch);
    } catch (...) {
      // The earlier launches hold buffers whose pages are about to go.
      discard();
      throw;
    }
  }

 private:
  void encode(const Launch& launch) {
    const Pool pool;
    Id pipeline = pipeline_for(launch);
    if (!encoder_) begin();
    Id encoder = encoder_.get();
    send(encoder, "setComputePipelineState:", pipeline);
    UInteger index = 0;
    send(encoder, "setBytes:length:atIndex:", static_cast<const void*>(launch.parameters.data()),
         static_cast<UInteger>(launch.parameters.size()), index);
    for (const Binding& binding : launch.bindings) {
      Id buffer =
          binding.buffer == nullptr ? nullptr : static_cast<const MetalBuffer*>(binding.buffer)->handle();
      send(encoder, "setBuffer:offset:atIndex:", buffer, static_cast<UInteger>(binding.offset), ++index);
    }
    send(encoder, "dispatchThreadgroups:threadsPerThreadgroup:", Size{launch.columns, launch.rows, 1},
         Size{launch.threads, 1, 1});
  }

  // Metal aborts on an encoder that is freed before it has ended.
  void discard() {
    send(encoder_.get(), "endEncoding");
    encoder_.reset();
    commands_.reset();
    located_.reset();
  }

  void begin() {
    commands_ = objc::retain(send<Id>(queue_.get(), "commandBuffer"));
    encoder_ = objc::retain(send<Id>(commands_.get(), "computeCommandEncoder"));
    if (!encoder_) throw std::runtime_error("Metal could not make a command buffer");
  }

  Id pipeline_for(const Launch& launch) {
    Owned& pipeline = pipelines_[launch.kernel];
    if (!pipeline) {
      const Owned function(send<Id>(library_.get(), "newFunctionWithName:", objc::to_string(launch.kernel)));
      Id error = nullptr;
      if (function) {
        pipeline.reset(
            send<Id>(device_.get(), "newComputePipelineStateWithFunction:error:", function.get(), &error));
      }
      if (!pipeline) fail(std::string("Metal could not build the kernel ") + launch.kernel, error);
    }
    if (send<UInteger>(pipeline.get(), "maxTotalThreadsPerThreadgroup") >= launch.threads)
      return pipeline.get();
    throw std::runtime_error("this GPU cannot run " + std::to_string(launch.threads) + " threads of " +
                             launch.kernel);
  }

  void finish() override {
    if (!encoder_) return;
    const Pool pool;
    const Owned commands = std::move(commands_);
    send(encoder_.get(), "endEncoding");
    encoder_.reset();
    send(commands.get(), "commit");
    send(commands.get(), "waitUntilCompleted");
    located_.reset();
    if (send<UInteger>(commands.get(), "status") != kStatusCompleted) {
      fail("Metal could not run the kernels", send<Id>(commands.get(), "error"));
    }
  }

  void copy_out(const void* address, std::span<std::byte> bytes) override {
    finish();
    std::memcpy(bytes.data(), address, bytes.size());
  }

  Owned device_;
  Owned library_;
  Owned queue_;
  std::map<std::string_view, Owned> pipelines_;
  std::optional<MetalBuffer> located_;
  // Of the launches since the last wait.
  Owned commands_;
  Owned encoder_;
};

}  // namespace

std::unique_ptr<Device> open_metal() { return std::make_unique<MetalDevice>(); }

}  // namespace gesso::sampler::gpu
