#include "models/cuda/runner.h"

#include <ggml-backend-impl.h>
#include <ggml-impl.h>

#include <mutex>
#include <stdexcept>
#include <utility>

#include "llama/errors.h"

namespace gesso::models::cuda {
namespace {

std::mutex runners_mutex;
std::map<ggml_backend_t, Runner*> runners;

Runner& runner_of(ggml_backend_t backend) {
  const std::scoped_lock lock(runners_mutex);
  return *runners.at(backend);
}

}  // namespace

Runner::Runner(ggml_backend_t backend, Queue& queue, const Choice& choice)
    : backend_(backend),
      queue_(queue),
      choice_(choice),
      ggml_compute_(std::exchange(backend->iface.graph_compute, intercept)) {
  const std::scoped_lock lock(runners_mutex);
  runners[backend] = this;
}

Runner::~Runner() {
  backend_->iface.graph_compute = ggml_compute_;
  const std::scoped_lock lock(runners_mutex);
  runners.erase(backend_);
}

void Runner::reserve(const ggml_cgraph& graph) { plan(graph); }

ggml_status Runner::intercept(ggml_backend_t backend, ggml_cgraph* graph) {
  // An exception must not pass through ggml, which may have been built by another compiler.
  try {
    runner_of(backend).compute(*graph);
    return GGML_STATUS_SUCCESS;
  } catch (const std::exception& error) {
    llama::collect_llama_errors(GGML_LOG_LEVEL_ERROR, error.what(), nullptr);
    return GGML_STATUS_FAILED;
  }
}

void Runner::compute(ggml_cgraph& graph) {
  // A scheduler gives a graph a new uid whenever its nodes or their memory may have changed. 0 is no uid.
  Known unnamed;
  Known& known = graph.uid != 0 ? known_[&graph] : unnamed;
  const bool is_repeated = graph.uid != 0 && known.uid == graph.uid;
  if (!is_repeated) known = {.uid = graph.uid, .replay = nullptr};

  Plan steps;
  if (!known.replay) {
    steps = plan(graph);
    if (steps.scratch_bytes == 0) return compute_by_ggml(graph);
    if (is_repeated && steps.can_be_recorded)
      known.replay = queue_.record([this, steps, &graph] { run(steps, graph); });
  }
  queue_.follow_ggml();
  if (known.replay) {
    known.replay();
  } else {
    run(steps, graph);
  }
  queue_.lead_ggml();
}

Plan Runner::plan(const ggml_cgraph& graph) {
  const auto make = [&] {
    return make_plan(graph, choice_, queue_.capabilities(), scratch_ != nullptr ? scratch_->data : nullptr);
  };
  Plan steps = make();
  const auto needed = static_cast<int64_t>(steps.scratch_bytes);
  if (needed <= (scratch_ != nullptr ? scratch_->ne[0] : 0)) return steps;

  // Work under way, and every recording, uses the old scratch.
  if (backend_->iface.synchronize != nullptr) backend_->iface.synchronize(backend_);
  for (auto& [address, known] : known_) known.replay = nullptr;
  scratch_ = nullptr;
  TensorGroup& memory = scratch_memory_.emplace(backend_->device, 1);
  ggml_tensor* larger = memory.add(GGML_TYPE_I8, {needed, 1, 1, 1});
  memory.allocate();
  scratch_ = larger;
  return make();
}

void Runner::run(const Plan& plan, const ggml_cgraph& graph) {
  for (const auto& step : plan.steps) {
    if (const auto* launch = std::get_if<Launch>(&step)) {
      queue_.launch(*launch);
      continue;
    }
    queue_.lead_ggml();
    hand_back(std::get<Nodes>(step), graph);
    queue_.follow_ggml();
  }
}

// ggml makes a CUDA graph of its own out of nodes that it sees twice, and could not do so inside ours. It
// knows a graph by its first node. So each starts with the same idle one, which never looks the same twice.
void Runner::hand_back(const Nodes& nodes, const ggml_cgraph& graph) {
  marker_.op_params[0] ^= 1;
  Nodes marked{&marker_};
  marked.insert(marked.end(), nodes.begin(), nodes.end());
  // The copy shares the counts of each tensor's uses, by which ggml decides what it may fuse.
  ggml_cgraph part = graph;
  part.nodes = marked.data();
  part.size = part.n_nodes = static_cast<int>(marked.size());
  part.uid = 0;
  compute_by_ggml(part);
}

void Runner::compute_by_ggml(ggml_cgraph& graph) {
  if (ggml_compute_(backend_, &graph) != GGML_STATUS_SUCCESS)
    throw std::runtime_error("ggml's kernels failed");
}

}  // namespace gesso::models::cuda
