#include "projector/interposition.h"

#include <mtmd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "llama/errors.h"
#include "projector/imports.h"

// libmtmd's own assertions. They never fail inside a computation, so they can always be thrown.
void ggml_abort(const char* /*file*/, int /*line*/, const char* fmt, ...) {
  std::array<char, 512> message{};
  va_list arguments;
  va_start(arguments, fmt);
  std::vsnprintf(message.data(), message.size(), fmt, arguments);
  va_end(arguments);
  throw std::runtime_error(message.data());
}

// Only streams of sound call these two, which libllama exports under C++ names.
uint32_t llama_model_get_tok_embd_rows(const llama_model* /*model*/, const llama_token* /*tokens*/,
                                       uint32_t /*count*/, float* /*rows*/) {
  throw std::logic_error("Gesso reads no sound");
}

uint32_t llama_model_n_tokens_delay(const llama_model* /*model*/) {
  throw std::logic_error("Gesso reads no sound");
}

namespace gesso::projector {

Imports imports;

namespace {

// ggml's own entries. A name in parentheses escapes its macro.
Imports originals;
llama::ProjectorHost lender;
thread_local const MtmdCall::Options* call = nullptr;

void on_failed_assertion(const char* message) {
  if (call == nullptr) {
    std::fprintf(stderr, "%s\n", message);
    return;
  }
  // It begins with a path and a line of ggml's source.
  const std::string_view text(message);
  throw std::runtime_error(std::string(text.substr(text.find(": ") + 2)));
}

// A projector may hold encoders of sound too, which would be loaded for nothing.
int64_t find_key(const gguf_context* header, const char* key) {
  const std::string_view name(key);
  if (name == "clip.has_audio_encoder" || name == "clip.has_gen_audio_encoder") return -1;
  return (originals.gguf_find_key)(header, key);
}

// libmtmd allocates room for the weights even where it will not read them.
ggml_backend_buffer_t allocate_weights(ggml_context* tensors, ggml_backend_buffer_type_t type) {
  if (!call->weightless) {
    ggml_backend_buffer_t buffer = (originals.ggml_backend_alloc_ctx_tensors_from_buft)(tensors, type);
    if (buffer == nullptr) throw std::runtime_error("there is not enough free memory for its weights");
    return buffer;
  }
  ggml_backend_buffer_t empty = ggml_backend_buft_alloc_buffer(type, 0);
  for (ggml_tensor* tensor = ggml_get_first_tensor(tensors); tensor != nullptr;
       tensor = ggml_get_next_tensor(tensors, tensor)) {
    tensor->buffer = empty;
  }
  return empty;
}

// A graph is computed in slices, with a chance for other replies, and for cancelling, after each.
struct Slices {
  const MtmdCall::Listener& listener;
  // The last node of each.
  std::vector<const ggml_tensor*> ends = {};
  size_t done = 0;
  bool cancelled = false;
};

// On a CPU a slice is one product. A GPU would idle between slices that short, so there it is about a layer.
std::vector<const ggml_tensor*> slice_ends(ggml_cgraph* graph, bool on_gpu) {
  std::vector<const ggml_tensor*> ends;
  for (int index = 0; index < ggml_graph_n_nodes(graph); ++index) {
    const ggml_tensor* node = ggml_graph_node(graph, index);
    const bool attends = node->op == GGML_OP_FLASH_ATTN_EXT || node->op == GGML_OP_SOFT_MAX;
    if (attends || (!on_gpu && node->op == GGML_OP_MUL_MAT)) ends.push_back(node);
  }
  return ends;
}

bool on_node(ggml_tensor* node, bool is_asking, void* data) {
  auto& slices = *static_cast<Slices*>(data);
  if (is_asking) return slices.cancelled || std::ranges::find(slices.ends, node) != slices.ends.end();
  if (slices.cancelled) return false;
  lender.end_turn();
  slices.cancelled =
      !slices.listener(static_cast<float>(++slices.done) / static_cast<float>(slices.ends.size() + 1));
  lender.begin_turn();
  return !slices.cancelled;
}

ggml_status compute_in_slices(ggml_backend_sched_t scheduler, ggml_cgraph* graph) {
  Slices slices{.listener = call->on_slice,
                .ends = slice_ends(graph, ggml_backend_sched_get_n_backends(scheduler) > 1)};
  ggml_backend_sched_set_eval_callback(scheduler, on_node, &slices);
  // Nothing may be thrown through a computation, whose other threads would wait for ever.
  const MtmdCall::Options* suspended = std::exchange(call, nullptr);
  lender.begin_turn();
  const ggml_status status = (originals.ggml_backend_sched_graph_compute)(scheduler, graph);
  lender.end_turn();
  call = suspended;
  return slices.cancelled ? GGML_STATUS_ABORTED : status;
}

bool allocate_graph(ggml_backend_sched_t scheduler, ggml_cgraph* graph) {
  if ((originals.ggml_backend_sched_alloc_graph)(scheduler, graph)) return true;
  throw std::runtime_error("there is not enough free memory to encode the picture");
}

void* required(const char* name) {
  if (void* symbol = lender.find(name)) return symbol;
  throw std::runtime_error(std::string("The installed llama.cpp lacks ") + name + ". Reinstall Gesso.");
}

}  // namespace

void bind_imports(const llama::ProjectorHost& host) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (imports.ggml_init != nullptr) return;
  lender = host;
#define GESSO_REQUIRE(name) originals.name = reinterpret_cast<decltype(originals.name)>(required(#name));
  GESSO_IMPORTS(GESSO_REQUIRE)
#undef GESSO_REQUIRE
  imports = originals;
  imports.gguf_find_key = find_key;
  imports.ggml_backend_alloc_ctx_tensors_from_buft = allocate_weights;
  imports.ggml_backend_sched_alloc_graph = allocate_graph;
  imports.ggml_backend_sched_graph_compute = compute_in_slices;
  ggml_set_abort_callback(on_failed_assertion);
  mtmd_log_set(llama::collect_llama_errors, nullptr);
}

MtmdCall::MtmdCall(Options options) : options_(std::move(options)) { call = &options_; }

MtmdCall::~MtmdCall() { call = nullptr; }

}  // namespace gesso::projector
