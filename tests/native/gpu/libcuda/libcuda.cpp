// Stands in for NVIDIA's driver, and holds its caller to the driver's documented rules. Kernels run on the
// shim, and only at a wait. Any host pointer passes for a tensor on the card.
//
// GESSO_FAKE_CUDA_FAIL=NAME makes every call of that function fail, and NAME:N every call after the first N.
// GESSO_FAKE_CUDA_AUDIT=1 prints at exit how much was never released.
// GESSO_FAKE_CUDA_WAITS=PATH adds a byte to that file at each wait.

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../shim/shim.h"
#include "sampler/gpu/cuda/driver.h"
#include "sampler/gpu/layout.h"

namespace gesso::sampler::gpu::cuda {

struct OpaqueContext {};

struct OpaqueEvent {
  bool is_recorded = false;
};

struct OpaqueFunction {
  std::string name;
};

struct OpaqueModule {
  std::string ptx;
  std::list<OpaqueFunction> functions;
};

struct OpaqueStream {
  std::vector<std::function<void()>> commands;
};

namespace {

enum : Status {
  kInvalidValue = 1,
  kNotInitialized = 3,
  kInvalidDevice = 101,
  kInvalidContext = 201,
  kInvalidPtx = 218,
  kNotFound = 500,
  kLaunchFailed = 719,
  kUnknown = 999,
};

struct Allocation {
  std::vector<std::byte> bytes;
  bool is_pinned;
};

struct State {
  std::mutex mutex;
  bool is_started = false;
  OpaqueContext context;
  int retained = 0;
  int handles = 0;
  int doomed_calls = 0;
  std::map<Address, Allocation> allocations;
};

// Never destroyed, since callers may still release things while the process exits.
State& state = *new State;
OpaqueStream& default_stream = *new OpaqueStream;
thread_local int pushed = 0;

[[gnu::destructor]] void audit() {
  if (std::getenv("GESSO_FAKE_CUDA_AUDIT") == nullptr) return;
  std::fprintf(stderr, "libcuda: %zu never released\n",
               state.allocations.size() + state.handles + state.retained + pushed);
}

bool is_doomed(std::string_view name) {
  const char* setting = std::getenv("GESSO_FAKE_CUDA_FAIL");
  if (setting == nullptr) return false;
  const std::string_view doomed = setting;
  const size_t colon = doomed.find(':');
  if (doomed.substr(0, colon) != name) return false;
  return colon == std::string_view::npos || ++state.doomed_calls > std::stoi(setting + colon + 1);
}

void count_wait() {
  if (const char* path = std::getenv("GESSO_FAKE_CUDA_WAITS")) std::ofstream(path, std::ios::app) << '.';
}

enum class Needs { kNothing, kStart, kContext };

template <typename Body>
Status guarded(const char* name, Needs needs, Body body) {
  const std::scoped_lock lock(state.mutex);
  if (needs != Needs::kNothing && !state.is_started) return kNotInitialized;
  if (needs == Needs::kContext && (pushed == 0 || state.retained == 0)) return kInvalidContext;
  return is_doomed(name) ? Status{kUnknown} : Status{body()};
}

Status allocate(Address& address, size_t bytes, bool is_pinned) {
  if (bytes == 0) return kInvalidValue;
  std::vector<std::byte> memory(bytes, std::byte{0xcd});
  address = std::bit_cast<Address>(memory.data());
  state.allocations[address] = {std::move(memory), is_pinned};
  return 0;
}

Status release(Address address, bool is_pinned) {
  const auto found = state.allocations.find(address);
  if (found == state.allocations.end() || found->second.is_pinned != is_pinned) return kInvalidValue;
  state.allocations.erase(found);
  return 0;
}

bool is_allocated(Address address, size_t bytes) {
  return std::any_of(state.allocations.begin(), state.allocations.end(), [&](const auto& entry) {
    return address >= entry.first && address + bytes <= entry.first + entry.second.bytes.size();
  });
}

Status enqueue(Stream stream, std::function<void()> command) {
  (stream == nullptr ? default_stream : *stream).commands.push_back(std::move(command));
  return 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these declare.
#define EXPORT(name, ...) extern "C" [[gnu::visibility("default")]] Status name(__VA_ARGS__);
GESSO_CUDA_FUNCTIONS(EXPORT)
// NOLINTEND(bugprone-macro-parentheses)

Status cuInit(unsigned flags) {
  return guarded(__func__, Needs::kNothing, [&] {
    state.is_started = flags == 0;
    return state.is_started ? 0 : +kInvalidValue;
  });
}

Status cuGetErrorString(Status status, const char** text) {
  *text = status == kUnknown ? "a planted fault" : "a broken rule";
  return 0;
}

Status cuDeviceGet(Card* card, int ordinal) {
  return guarded(__func__, Needs::kStart, [&] {
    *card = ordinal;
    return ordinal == 0 ? 0 : +kInvalidDevice;
  });
}

Status cuDeviceGetName(char* name, int capacity, Card /*card*/) {
  return guarded(__func__, Needs::kStart, [&] { return std::snprintf(name, capacity, "CUDA double") < 0; });
}

Status cuPointerGetAttribute(void* value, int attribute, Address address) {
  return guarded(__func__, Needs::kStart, [&] {
    *static_cast<int*>(value) = 0;
    return attribute == kPointerCardOrdinal && address != 0 ? 0 : +kInvalidValue;
  });
}

Status cuDevicePrimaryCtxRetain(Context* context, Card /*card*/) {
  return guarded(__func__, Needs::kStart, [&] {
    *context = &state.context;
    state.retained += 1;
    return 0;
  });
}

Status cuDevicePrimaryCtxRelease_v2(Card /*card*/) {
  return guarded(__func__, Needs::kStart, [&] { return state.retained-- > 0 ? 0 : +kInvalidContext; });
}

Status cuCtxPushCurrent_v2(Context context) {
  return guarded(__func__, Needs::kStart, [&] {
    pushed += 1;
    return context == &state.context ? 0 : +kInvalidContext;
  });
}

Status cuCtxPopCurrent_v2(Context* context) {
  return guarded(__func__, Needs::kContext, [&] {
    *context = &state.context;
    pushed -= 1;
    return 0;
  });
}

Status cuModuleLoadData(Module* module, const void* image) {
  return guarded(__func__, Needs::kContext, [&]() -> Status {
    const std::string ptx = static_cast<const char*>(image);
    if (ptx.find("\n.version ") == std::string::npos) return kInvalidPtx;
    *module = new OpaqueModule{ptx, {}};
    state.handles += 1;
    return 0;
  });
}

Status cuModuleUnload(Module module) {
  return guarded(__func__, Needs::kContext, [&] {
    delete module;
    state.handles -= 1;
    return 0;
  });
}

// The PTX must have the entry, with a parameter block of the size that the host passes.
Status cuModuleGetFunction(Function* function, Module module, const char* name) {
  return guarded(__func__, Needs::kContext, [&]() -> Status {
    const std::string parameter = std::string(name) + "_param_0[" + std::to_string(sizeof(Parameters)) + "]";
    if (module->ptx.find(parameter) == std::string::npos) return kNotFound;
    *function = &module->functions.emplace_back(OpaqueFunction{name});
    return 0;
  });
}

Status cuStreamCreate(Stream* stream, unsigned /*flags*/) {
  return guarded(__func__, Needs::kContext, [&] {
    *stream = new OpaqueStream;
    state.handles += 1;
    return 0;
  });
}

Status cuStreamDestroy_v2(Stream stream) {
  return guarded(__func__, Needs::kContext, [&] {
    delete stream;
    state.handles -= 1;
    return 0;
  });
}

Status cuStreamSynchronize(Stream stream) {
  count_wait();
  const auto commands = std::exchange((stream == nullptr ? default_stream : *stream).commands, {});
  return guarded(__func__, Needs::kContext, [&]() -> Status {
    try {
      for (const auto& command : commands) command();
      return 0;
    } catch (const std::runtime_error&) {
      return kLaunchFailed;
    }
  });
}

Status cuEventCreate(Event* event, unsigned /*flags*/) {
  return guarded(__func__, Needs::kContext, [&] {
    *event = new OpaqueEvent;
    state.handles += 1;
    return 0;
  });
}

Status cuEventDestroy_v2(Event event) {
  return guarded(__func__, Needs::kContext, [&] {
    delete event;
    state.handles -= 1;
    return 0;
  });
}

EXPORT(cuCtxRecordEvent, Context context, Event event)
Status cuCtxRecordEvent(Context context, Event event) {
  return guarded(__func__, Needs::kStart, [&] {
    event->is_recorded = context == &state.context;
    return event->is_recorded ? 0 : +kInvalidContext;
  });
}

// The driver would let an old or empty event pass, and the kernels would then race the model.
Status cuStreamWaitEvent(Stream /*stream*/, Event event, unsigned flags) {
  return guarded(__func__, Needs::kContext,
                 [&] { return std::exchange(event->is_recorded, false) && flags == 0 ? 0 : +kInvalidValue; });
}

Status cuMemAlloc_v2(Address* address, size_t bytes) {
  return guarded(__func__, Needs::kContext, [&] { return allocate(*address, bytes, false); });
}

Status cuMemFree_v2(Address address) {
  return guarded(__func__, Needs::kContext, [&] { return release(address, false); });
}

Status cuMemHostAlloc(void** memory, size_t bytes, unsigned flags) {
  return guarded(__func__, Needs::kContext, [&] {
    Address address = 0;
    const Status status = (flags & kHostMemoryMapped) != 0 ? allocate(address, bytes, true) : +kInvalidValue;
    *memory = std::bit_cast<void*>(address);
    return status;
  });
}

Status cuMemHostGetDevicePointer_v2(Address* address, void* memory, unsigned flags) {
  return guarded(__func__, Needs::kContext, [&] {
    *address = std::bit_cast<Address>(memory);
    return flags == 0 && is_allocated(*address, 1) ? 0 : +kInvalidValue;
  });
}

Status cuMemFreeHost(void* memory) {
  return guarded(__func__, Needs::kContext, [&] { return release(std::bit_cast<Address>(memory), true); });
}

Status cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, Stream stream) {
  return guarded(__func__, Needs::kContext, [&] {
    if (!is_allocated(to, bytes)) return +kInvalidValue;
    return enqueue(stream, [=] { std::memcpy(std::bit_cast<void*>(to), from, bytes); });
  });
}

Status cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, Stream stream) {
  return guarded(__func__, Needs::kContext, [&] {
    return enqueue(stream, [=] { std::memcpy(to, std::bit_cast<void*>(from), bytes); });
  });
}

EXPORT(cuMemcpyDtoDAsync_v2, Address to, Address from, size_t bytes, Stream stream)
Status cuMemcpyDtoDAsync_v2(Address to, Address from, size_t bytes, Stream stream) {
  return cuMemcpyHtoDAsync_v2(to, std::bit_cast<const void*>(from), bytes, stream);
}

Status cuLaunchKernel(Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                      unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream stream,
                      void** arguments, void** extra) {
  return guarded(__func__, Needs::kContext, [&] {
    if (grid_z != 1 || block_y != 1 || block_z != 1 || shared_bytes != 0 || extra != nullptr)
      return +kInvalidValue;
    const Parameters parameters = *static_cast<const Parameters*>(arguments[0]);
    std::array<void*, 4> buffers{};
    for (size_t index = 0; index < buffers.size(); ++index) {
      buffers[index] = std::bit_cast<void*>(*static_cast<const Address*>(arguments[index + 1]));
    }
    return enqueue(stream, [=] {
      test::shim::run_kernel(function->name, {grid_x, grid_y, block_x}, &parameters, buffers);
    });
  });
}

}  // namespace gesso::sampler::gpu::cuda
