#include "metal_commands.h"

#include <sys/mman.h>

#include <array>
#include <bit>
#include <vector>

#include "../../gpu/shim/shim.h"

namespace gesso::test::apple {
namespace {

struct Size {
  UInteger width;
  UInteger height;
  UInteger depth;
};

struct Dispatch {
  std::string kernel;
  shim::Grid grid;
  std::vector<std::byte> parameters;
  std::array<Buffer*, 4> buffers;
  std::array<size_t, 4> offsets;
};

// Nothing runs until it is waited for, so a result that is read early is wrong.
struct CommandBuffer final : Object {
  enum Status : Word { kNotEnqueued = 0, kCommitted = 2, kCompleted = 4, kError = 5 };

  Word receive(std::string_view selector, Arguments& arguments) override;

  void run() {
    require(status != kNotEnqueued, "a command buffer is committed before it is waited for");
    if (status != kCommitted) return;
    status = has_fault("lost") && commits > 3 ? kError : kCompleted;
    if (status == kError) return;
    for (const Dispatch& dispatch : dispatches) {
      std::array<void*, 4> pointers{};
      for (size_t index = 0; index < pointers.size(); ++index) {
        require(dispatch.buffers[index]->is_mapped(), "a buffer's pages outlast the commands that use them");
        const size_t slip = index == 0 && has_fault("misread") ? sizeof(float) : 0;
        pointers[index] = dispatch.buffers[index]->pages + dispatch.offsets[index] + slip;
      }
      shim::run_kernel(dispatch.kernel, dispatch.grid, dispatch.parameters.data(), pointers);
    }
  }

  // A command buffer holds on to what its commands use, until they have run.
  void dealloc() override {
    for (const Dispatch& dispatch : std::exchange(dispatches, {})) {
      for (Buffer* buffer : dispatch.buffers) buffer->release();
    }
  }

  Status status = kNotEnqueued;
  bool is_encoding = false;
  std::vector<Dispatch> dispatches;
};

struct Encoder final : Object {
  explicit Encoder(CommandBuffer& owner) : commands(owner) { commands.retain(); }

  Word receive(std::string_view selector, Arguments& arguments) override {
    if (selector == "retain" || selector == "release") return Object::receive(selector, arguments);
    require(!has_ended, "an encoder takes no command after its end");
    if (selector == "setComputePipelineState:") {
      const Kernel& kernel = live<Kernel>(arguments.next<Object*>());
      require(kernel.is_pipeline, "a function is built into a pipeline before it is used");
      next.kernel = kernel.name;
    } else if (selector == "setBytes:length:atIndex:") {
      const auto* bytes = arguments.next<const std::byte*>();
      next.parameters.assign(bytes, bytes + arguments.next<UInteger>());
      require(next.parameters.size() <= 4096, "setBytes takes at most 4 KB");
      require(arguments.next<UInteger>() == 0, "the kernels' parameters are at index 0");
    } else if (selector == "setBuffer:offset:atIndex:") {
      bind(arguments);
    } else if (selector == "dispatchThreadgroups:threadsPerThreadgroup:") {
      dispatch(arguments);
    } else if (selector == "endEncoding") {
      has_ended = true;
      commands.is_encoding = false;
    } else {
      return Object::receive(selector, arguments);
    }
    return 0;
  }

  void bind(Arguments& arguments) {
    Buffer& buffer = live<Buffer>(arguments.next<Object*>());
    const auto offset = arguments.next<UInteger>();
    const auto index = arguments.next<UInteger>();
    require(offset < buffer.length && offset % 4 == 0, "an offset is aligned, and inside its buffer");
    require(index >= 1 && index <= next.buffers.size(), "the kernels' buffers are at indices 1 to 4");
    next.buffers[index - 1] = &buffer;
    next.offsets[index - 1] = offset;
  }

  void dispatch(Arguments& arguments) {
    const auto groups = arguments.next<Size>();
    const auto threads = arguments.next<Size>();
    require(!next.kernel.empty() && !next.parameters.empty(),
            "a dispatch has a pipeline and all its arguments");
    require(groups.width * groups.height > 0 && groups.depth == 1, "a grid is not empty");
    require(threads.width <= Kernel::most_threads() && threads.height * threads.depth == 1,
            "a group is no larger than its pipeline allows");
    for (Buffer* buffer : next.buffers) live<Buffer>(buffer).retain();
    next.grid = {static_cast<uint32_t>(groups.width), static_cast<uint32_t>(groups.height),
                 static_cast<uint32_t>(threads.width)};
    commands.dispatches.push_back(next);
  }

  void dealloc() override {
    require(has_ended, "an encoder ends before it is freed");
    commands.release();
  }

  CommandBuffer& commands;
  Dispatch next{};
  bool has_ended = false;
};

Word CommandBuffer::receive(std::string_view selector, Arguments& arguments) {
  if (selector == "status") return status;
  if (selector == "error") return status == kError ? (new Text("GPU Timeout Error"))->autorelease() : 0;
  if (selector == "waitUntilCompleted") {
    run();
    dealloc();
    return 0;
  }
  if (selector != "computeCommandEncoder" && selector != "commit")
    return Object::receive(selector, arguments);
  require(status == kNotEnqueued && !is_encoding,
          "a command buffer has one encoder at a time, and one commit");
  if (selector == "commit") {
    status = kCommitted;
    ++commits;
    return 0;
  }
  is_encoding = true;
  return (new Encoder(*this))->autorelease();
}

struct Queue final : Object {
  Word receive(std::string_view selector, Arguments& arguments) override {
    return selector == "commandBuffer" ? (new CommandBuffer)->autorelease()
                                       : Object::receive(selector, arguments);
  }
};

}  // namespace

bool Buffer::is_mapped() const { return msync(pages, length, MS_ASYNC) == 0; }

Word Kernel::receive(std::string_view selector, Arguments& arguments) {
  if (is_pipeline && selector == "maxTotalThreadsPerThreadgroup") return most_threads();
  return Object::receive(selector, arguments);
}

Word new_command_queue() { return std::bit_cast<Word>(new Queue); }

}  // namespace gesso::test::apple
