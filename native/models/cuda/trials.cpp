#include "models/cuda/trials.h"

#include <ggml-backend-impl.h>
#include <ggml-impl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "llama/errors.h"
#include "models/cuda/runner.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models::cuda {
namespace {

// Rounding to half precision gives about a third of this, as a share of a token's products.
constexpr double kTolerance = 2e-3;

struct Problem {
  ggml_type type;
  int64_t columns;
  int64_t rows;
  int64_t tokens;
  // 1 makes a plain product.
  int64_t experts = 1;
  int64_t experts_used = 1;
};

template <typename Element>
void upload(ggml_tensor* tensor, const std::vector<Element>& values) {
  api().ggml_backend_tensor_set(tensor, values.data(), 0, values.size() * sizeof(Element));
}

// A graph of products of the same weights, each with an input of its own. All its bytes start as one pattern,
// which is a modest number in every type.
class Trial {
 public:
  Trial(ggml_backend_t backend, const Problem& problem, int32_t products)
      : random(static_cast<uint32_t>(problem.columns)),
        backend_(backend),
        context_(make_context(kSize, api().ggml_graph_overhead_custom(kSize, /*grads=*/false))),
        buffer_(nullptr, api().ggml_backend_buffer_free) {
    ggml_context* context = context_.get();
    const auto tensor = [&](ggml_type type, const Shape& shape) {
      return api().ggml_new_tensor(context, type, GGML_MAX_DIMS, shape.data());
    };
    graph = api().ggml_new_graph_custom(context, kSize, /*grads=*/false);
    weights = tensor(problem.type, {problem.columns, problem.rows, problem.experts, 1});
    ggml_tensor* routing = tensor(GGML_TYPE_I32, {problem.experts_used, problem.tokens, 1, 1});
    for (int32_t count = 0; count < products; ++count) {
      if (problem.experts == 1) {
        input = tensor(GGML_TYPE_F32, {problem.columns, problem.tokens, 1, 1});
        output = api().ggml_mul_mat(context, weights, input);
      } else {
        input = tensor(GGML_TYPE_F32, {problem.columns, 1, problem.tokens, 1});
        output = api().ggml_mul_mat_id(context, weights, input, routing);
      }
      api().ggml_build_forward_expand(graph, output);
    }
    buffer_.reset(api().ggml_backend_alloc_ctx_tensors_from_buft(
        context, api().ggml_backend_dev_buffer_type(backend->device)));
    if (!buffer_) throw std::runtime_error("the card has no room to try them");
    api().ggml_backend_buffer_clear(buffer_.get(), 0x2d);

    std::vector<int32_t> experts(problem.experts);
    std::iota(experts.begin(), experts.end(), 0);
    for (int64_t token = 0; token < problem.tokens; ++token) {
      std::shuffle(experts.begin(), experts.end(), random);
      chosen.insert(chosen.end(), experts.begin(), experts.begin() + problem.experts_used);
    }
    upload(routing, chosen);
  }

  void compute() const {
    llama::forget_llama_errors();
    if (api().ggml_backend_graph_compute(backend_, graph) != GGML_STATUS_SUCCESS)
      llama::throw_llama_error("a trial failed");
  }

  std::minstd_rand random;
  ggml_cgraph* graph;
  ggml_tensor* weights;
  // Those of the last product.
  ggml_tensor* input = nullptr;
  ggml_tensor* output = nullptr;
  std::vector<int32_t> chosen;

 private:
  static constexpr size_t kSize = 32;

  ggml_backend_t backend_;
  Owned<ggml_context> context_;
  Owned<ggml_backend_buffer> buffer_;
};

bool is_right(ggml_backend_t backend, const Problem& problem) {
  Trial trial(backend, problem, 1);
  const auto noise = [&](int64_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(trial.random);
    return values;
  };
  const std::vector<float> inputs = noise(problem.columns * problem.tokens);
  std::vector<float> weights = noise(problem.columns * problem.rows * problem.experts);
  std::vector<std::byte> blocks(api().ggml_nbytes(trial.weights));
  const ggml_type_traits& traits = *api().ggml_get_type_traits(problem.type);
  traits.from_float_ref(weights.data(), blocks.data(), std::ssize(weights));
  traits.to_float(blocks.data(), weights.data(), std::ssize(weights));
  upload(trial.weights, blocks);
  upload(trial.input, inputs);
  trial.compute();
  std::vector<float> found(trial.chosen.size() * problem.rows);
  api().ggml_backend_tensor_get(trial.output, found.data(), 0, found.size() * sizeof(float));

  for (int64_t choice = 0; choice < std::ssize(trial.chosen); ++choice) {
    const float* input = &inputs[choice / problem.experts_used * problem.columns];
    double squared_size = 0;
    double squared_error = 0;
    for (int64_t row = 0; row < problem.rows; ++row) {
      const float* weight = &weights[(trial.chosen[choice] * problem.rows + row) * problem.columns];
      const double wanted = std::inner_product(input, input + problem.columns, weight, 0.0);
      squared_size += wanted * wanted;
      squared_error += std::pow(found[choice * problem.rows + row] - wanted, 2);
    }
    const bool is_close = std::sqrt(squared_error / squared_size) < kTolerance;
    if (!is_close) return false;
  }
  return true;
}

// The first runs load kernels and record graphs, and another program may have the card during any.
double least_milliseconds(const Trial& trial) {
  double least = std::numeric_limits<double>::infinity();
  for (int32_t run = 0; run < 24; ++run) {
    const auto start = std::chrono::steady_clock::now();
    trial.compute();
    least = std::min(
        least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

}  // namespace

std::optional<std::string> self_test(ggml_backend_t backend, Queue& queue) {
  const Runner runner(backend, queue, {});
  for (const ggml_type type : {GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, GGML_TYPE_Q5_0, GGML_TYPE_Q8_0}) {
    const ggml_type_traits& traits = *api().ggml_get_type_traits(type);
    // No tile is filled evenly, and nor is the last slab where the type allows it.
    const int64_t columns = int64_t{2} * kSlabColumns + traits.blck_size;
    if (!is_right(backend, {.type = type, .columns = columns, .rows = 44, .tokens = 70}))
      return std::string("their products of ") + traits.type_name + " weights were wrong";
    if (!is_right(backend, {type, columns, 44, 30, 3, 2}))
      return std::string("their products of ") + traits.type_name + " experts were wrong";
  }
  return std::nullopt;
}

Timing race(ggml_backend_t backend, Queue& queue, bool experts) {
  constexpr int32_t kProducts = 4;
  const Trial trial(
      backend,
      experts ? Problem{GGML_TYPE_Q4_K, 2816, 256, 256, 128, 8} : Problem{GGML_TYPE_Q4_K, 2816, 4096, 256},
      kProducts);
  const double ggml = least_milliseconds(trial);
  const Runner runner(backend, queue, {});
  trial.graph->uid = 1;
  return {.ours = least_milliseconds(trial) / kProducts, .ggml = ggml / kProducts};
}

}  // namespace gesso::models::cuda
