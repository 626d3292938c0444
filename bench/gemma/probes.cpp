// An addon that watches ggml's back ends from outside, so that it can profile any build of Gesso in the
// process.
#include <ggml-backend-impl.h>
#include <ggml-impl.h>
#include <napi.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "platform/shared_library.h"

namespace gesso::bench {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// The entries that ours stand in for, of each device and of each back end that is open.
std::map<ggml_backend_dev_t, ggml_backend_device_i> devices;
std::map<ggml_backend_t, ggml_backend_i> backends;

void close_backend(ggml_backend_t backend) { backends.extract(backend).mapped().free(backend); }

ggml_backend_t open_backend(ggml_backend_dev_t device, const char* parameters) {
  ggml_backend_t backend = devices.at(device).init_backend(device, parameters);
  if (backend != nullptr) backends[backend].free = std::exchange(backend->iface.free, close_backend);
  return backend;
}

// Takes the path of libggml.
void watch_backends(const Napi::CallbackInfo& info) {
  const platform::SharedLibrary ggml(info[0].As<Napi::String>());
  decltype(&ggml_backend_dev_count) count = nullptr;
  decltype(&ggml_backend_dev_get) get = nullptr;
  ggml.bind("ggml_backend_dev_count", count);
  ggml.bind("ggml_backend_dev_get", get);
  for (size_t index = 0; index < count(); ++index) {
    devices[get(index)] = get(index)->iface;
    get(index)->iface.init_backend = open_backend;
  }
}

int32_t count_distinct(const ggml_tensor& choices) {
  std::vector<int32_t> row(choices.ne[0]);
  std::set<int32_t> distinct;
  ggml_backend_buffer_t buffer = choices.buffer;
  for (int64_t index = 0; index < choices.ne[1]; ++index) {
    buffer->iface.get_tensor(buffer, &choices, row.data(), index * choices.nb[1],
                             row.size() * sizeof(int32_t));
    distinct.insert(row.begin(), row.end());
  }
  return static_cast<int32_t>(distinct.size());
}

// A piece keeps its address and its uid from step to step, so that a back end can replay it as it would the
// whole.
ggml_cgraph& piece_of(const ggml_cgraph& graph, int first, int end) {
  static std::map<std::pair<const ggml_cgraph*, int>, ggml_cgraph> pieces;
  ggml_cgraph& piece = pieces[{&graph, first}] = graph;
  piece.nodes += first;
  piece.n_nodes = end - first;
  piece.uid = graph.uid << 32U;
  return piece;
}

// Runs graphs in pieces, and waits for each. A part lasts from one of its products to the first of another
// part.
class Profile {
 public:
  Profile(int64_t width, int64_t vocabulary) : width_(width), vocabulary_(vocabulary) {}

  ggml_status compute(ggml_backend_t backend, const ggml_cgraph& graph) {
    for (int first = 0, end = 0; first < graph.n_nodes; first = end) {
      part_ = part_of(*graph.nodes[first]);
      while (end < graph.n_nodes && part_of(*graph.nodes[end]) == part_) ++end;
      ggml_cgraph& piece = piece_of(graph, first, end);
      if (const ggml_status status = time(backend, piece); status != GGML_STATUS_SUCCESS) return status;
    }
    return GGML_STATUS_SUCCESS;
  }

  [[nodiscard]] Napi::Object report(Napi::Env env) const {
    Napi::Object parts = Napi::Object::New(env);
    for (const auto& [part, milliseconds] : milliseconds_) parts.Set(part, milliseconds);
    Napi::Object result = Napi::Object::New(env);
    result.Set("parts", parts);
    result.Set("expertsUsed", static_cast<double>(experts_used_) / expert_pieces_);
    return result;
  }

 private:
  [[nodiscard]] std::string part_of(const ggml_tensor& node) const {
    if (node.op == GGML_OP_MUL_MAT_ID) return "experts";
    if (node.op == GGML_OP_FLASH_ATTN_EXT) return "attention";
    if (node.op != GGML_OP_MUL_MAT) return part_;
    if (node.src[0]->ne[1] == vocabulary_) return "head";
    // Self-conditioning comes first, and its products run across tokens. The next one reads an embedding.
    return part_ == kSelfConditioning && node.src[0]->ne[0] != width_ ? part_
                                                                      : "dense products, norms and routing";
  }

  ggml_status time(ggml_backend_t backend, ggml_cgraph& piece) {
    const auto wait = [&] {
      if (backend->iface.synchronize != nullptr) backend->iface.synchronize(backend);
    };
    wait();
    if (const ggml_tensor& node = *piece.nodes[0]; node.op == GGML_OP_MUL_MAT_ID) {
      experts_used_ += count_distinct(*node.src[2]);
      ++expert_pieces_;
    }
    const auto start = Clock::now();
    const ggml_status status = backends.at(backend).graph_compute(backend, &piece);
    wait();
    milliseconds_[part_] += milliseconds_since(start);
    return status;
  }

  static constexpr const char* kSelfConditioning = "self-conditioning's sum";

  int64_t width_;
  int64_t vocabulary_;
  std::string part_ = kSelfConditioning;
  std::map<std::string, double> milliseconds_;
  int32_t experts_used_ = 0;
  int32_t expert_pieces_ = 0;
};

Profile* running = nullptr;

Napi::Value profile(const Napi::CallbackInfo& info) {
  Profile profile(info[0].As<Napi::Number>(), info[1].As<Napi::Number>());
  running = &profile;
  const auto in_pieces = [](ggml_backend_t backend, ggml_cgraph* graph) {
    return running->compute(backend, *graph);
  };
  for (auto& [backend, own] : backends)
    own.graph_compute = std::exchange(backend->iface.graph_compute, +in_pieces);
  info[2].As<Napi::Function>().Call({});
  for (auto& [backend, own] : backends) backend->iface.graph_compute = own.graph_compute;
  running = nullptr;
  return profile.report(info.Env());
}

template <typename... Arguments>
void cuda(const char* name, Arguments... arguments) {
#ifdef _WIN32
  static const platform::SharedLibrary driver("nvcuda.dll");
#else
  static const platform::SharedLibrary driver("libcuda.so.1");
#endif
  if (reinterpret_cast<int (*)(Arguments...)>(driver.find(name))(arguments...) != 0)
    throw std::runtime_error(std::string(name) + " failed.");
}

// Bytes a millisecond, read and written together, in the driver's own copy of a gigabyte on the first card.
Napi::Value cuda_bandwidth(const Napi::CallbackInfo& info) {
  constexpr size_t kBytes = size_t{1} << 30U;
  constexpr int kCopies = 20;
  void* context = nullptr;
  uint64_t memory = 0;
  cuda("cuDevicePrimaryCtxRetain", &context, 0);
  cuda("cuCtxSetCurrent", context);
  cuda("cuMemAlloc_v2", &memory, 2 * kBytes);
  const auto copy = [&](int times) {
    const auto started = Clock::now();
    for (int time = 0; time < times; ++time) cuda("cuMemcpyDtoD_v2", memory + kBytes, memory, kBytes);
    cuda("cuCtxSynchronize");
    return milliseconds_since(started);
  };
  copy(2);
  const double bandwidth = 2.0 * kBytes * kCopies / copy(kCopies);
  cuda("cuMemFree_v2", memory);
  return Napi::Number::New(info.Env(), bandwidth);
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["watchBackends"] = Napi::Function::New<watch_backends>(env);
  exports["profile"] = Napi::Function::New<profile>(env);
  exports["cudaBandwidth"] = Napi::Function::New<cuda_bandwidth>(env);
  return exports;
}

}  // namespace
}  // namespace gesso::bench

using gesso::bench::initialize;
NODE_API_MODULE(probes, initialize)
