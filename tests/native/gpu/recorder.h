#pragma once

#include <vector>

#include "sampler/gpu/device.h"

namespace gesso::test {

// Passes everything on to a device, and remembers the latest upload with the launches that followed it.
class Recorder final : public sampler::gpu::Device {
 public:
  using Buffer = sampler::gpu::Buffer;
  using Launch = sampler::gpu::Launch;

  explicit Recorder(Device& inner) : inner_(inner) {}

  [[nodiscard]] std::string name() const override { return inner_.name(); }

  std::unique_ptr<Buffer> allocate(size_t bytes, sampler::gpu::Memory memory) override {
    allocations_ += 1;
    return inner_.allocate(bytes, memory);
  }

  sampler::gpu::Binding locate(const void* address, size_t bytes) override {
    return inner_.locate(address, bytes);
  }

  void upload(const Buffer& buffer, std::span<const std::byte> bytes) override {
    uploaded_to_ = &buffer;
    uploaded_ = bytes;
    followed_first_ = false;
    launches_.clear();
    parameters_.clear();
    inner_.upload(buffer, bytes);
  }

  [[nodiscard]] bool can_follow() const override { return inner_.can_follow(); }

  void follow() override {
    followed_first_ = launches_.empty();
    inner_.follow();
  }

  void launch(const Launch& launch) override {
    launches_.emplace_back(launch).parameters =
        parameters_.emplace_back(launch.parameters.begin(), launch.parameters.end());
    inner_.launch(launch);
  }

  // Repeats the upload and the first `count` launches, and waits.
  void replay(size_t count, bool follows = false) {
    inner_.upload(*uploaded_to_, uploaded_);
    if (follows) inner_.follow();
    for (const Launch& launch : launches().first(count)) inner_.launch(launch);
    inner_.wait();
  }

  [[nodiscard]] std::span<const Launch> launches() const { return launches_; }
  [[nodiscard]] size_t uploaded_bytes() const { return uploaded_.size(); }
  [[nodiscard]] bool followed_first() const { return followed_first_; }
  [[nodiscard]] int32_t allocations() const { return allocations_; }

 private:
  void finish() override { inner_.wait(); }
  void copy_out(const void* address, std::span<std::byte> bytes) override { inner_.download(address, bytes); }

  Device& inner_;
  const Buffer* uploaded_to_ = nullptr;
  std::span<const std::byte> uploaded_;
  std::vector<Launch> launches_;
  std::vector<std::vector<std::byte>> parameters_;
  int32_t allocations_ = 0;
  bool followed_first_ = false;
};

}  // namespace gesso::test
