#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

// The part of NVIDIA's driver API that we call. It is declared here, so that a build needs no CUDA toolkit.
namespace gesso::sampler::gpu::cuda {

// 0 is success.
using Status = int;
using Card = int;
using Address = uint64_t;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Event = struct OpaqueEvent*;
using Stream = struct OpaqueStream*;
using Graph = struct OpaqueGraph*;
using ExecutableGraph = struct OpaqueExecutableGraph*;

inline constexpr int kPointerCardOrdinal = 9;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventUntimed = 2;
inline constexpr unsigned kHostMemoryMapped = 2;
inline constexpr int kCardMajorVersion = 75;
inline constexpr int kCardMostSharedBytes = 97;
inline constexpr int kFunctionMostSharedBytes = 8;
inline constexpr int kCaptureRelaxed = 2;

#define GESSO_CUDA_FUNCTIONS(X) \
  X(cuInit, unsigned flags) \
  X(cuGetErrorString, Status status, const char** text) \
  X(cuDeviceGet, Card* card, int ordinal) \
  X(cuDeviceGetName, char* name, int capacity, Card card) \
  X(cuPointerGetAttribute, void* value, int attribute, Address address) \
  X(cuDevicePrimaryCtxRetain, Context* context, Card card) \
  X(cuDevicePrimaryCtxRelease_v2, Card card) \
  X(cuCtxPushCurrent_v2, Context context) \
  X(cuCtxPopCurrent_v2, Context* context) \
  X(cuModuleLoadData, Module* module, const void* image) \
  X(cuModuleUnload, Module module) \
  X(cuModuleGetFunction, Function* function, Module module, const char* name) \
  X(cuStreamCreate, Stream* stream, unsigned flags) \
  X(cuStreamDestroy_v2, Stream stream) \
  X(cuStreamSynchronize, Stream stream) \
  X(cuStreamWaitEvent, Stream stream, Event event, unsigned flags) \
  X(cuEventCreate, Event* event, unsigned flags) \
  X(cuEventDestroy_v2, Event event) \
  X(cuMemAlloc_v2, Address* address, size_t bytes) \
  X(cuMemFree_v2, Address address) \
  X(cuMemHostAlloc, void** memory, size_t bytes, unsigned flags) \
  X(cuMemHostGetDevicePointer_v2, Address* address, void* memory, unsigned flags) \
  X(cuMemFreeHost, void* memory) \
  X(cuMemcpyHtoDAsync_v2, Address to, const void* from, size_t bytes, Stream stream) \
  X(cuMemcpyDtoHAsync_v2, void* to, Address from, size_t bytes, Stream stream) \
  X(cuLaunchKernel, Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
    unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream stream, void** arguments, \
    void** extra)

// The products' kernels need these too. The sampler can do without them.
#define GESSO_CUDA_PRODUCT_FUNCTIONS(X) \
  X(cuDeviceGetAttribute, int* value, int attribute, Card card) \
  X(cuFuncSetAttribute, Function function, int attribute, int value) \
  X(cuEventRecord, Event event, Stream stream) \
  X(cuStreamBeginCapture_v2, Stream stream, int mode) \
  X(cuStreamEndCapture, Stream stream, Graph* graph) \
  X(cuGraphInstantiateWithFlags, ExecutableGraph* executable, Graph graph, unsigned long long flags) \
  X(cuGraphLaunch, ExecutableGraph executable, Stream stream) \
  X(cuGraphDestroy, Graph graph) \
  X(cuGraphExecDestroy, ExecutableGraph executable)

#define GESSO_DECLARE(name, ...) Status (*name)(__VA_ARGS__);
struct Driver {
  GESSO_CUDA_FUNCTIONS(GESSO_DECLARE)
  // Null in a driver older than CUDA 12.5.
  Status (*cuCtxRecordEvent)(Context context, Event event);
};

struct ProductDriver {
  GESSO_CUDA_PRODUCT_FUNCTIONS(GESSO_DECLARE)
};
#undef GESSO_DECLARE

// Opens and starts the driver at the first call that succeeds. Throws std::runtime_error if it cannot.
const Driver& driver();
const ProductDriver& product_driver();

// The card that owns a device pointer, or the first card if it is null.
Card card_of(const void* address);

// The newest CUDA that the driver supports, such as "13.0". Nothing where there is no driver.
std::optional<std::string> driver_version();

// Throws std::runtime_error for any failure: "CUDA could not `action`", and the driver's reason.
void check(Status status, const char* action);

}  // namespace gesso::sampler::gpu::cuda
