#include "models/masked_lm/head.h"

#include <limits>
#include <stdexcept>
#include <string>

namespace gesso::models::masked_lm {
namespace {

constexpr size_t kGraphSize = 32;

std::vector<float> read_vector(const GgufFile& file, const std::string& name, Tensor tensor) {
  const std::vector<double> values = file.numbers("gesso.masked_lm." + name, tensor->ne[0]);
  return {values.begin(), values.end()};
}

void fill(Tensor tensor, std::span<const float> values) {
  api().ggml_backend_tensor_set(tensor, values.data(), 0, values.size_bytes());
}

}  // namespace

Head::Head(const GgufFile& file, int32_t vocabulary_size, int32_t threads)
    : width_(static_cast<int32_t>(file.number("bert.embedding_length"))),
      norm_epsilon_(static_cast<float>(file.number("bert.attention.layer_norm_epsilon"))),
      store_(file, [](const std::string&, const StoredTensor&) { return Place{cpu_device()}; }),
      embeddings_(store_.matrix("token_embd.weight", {width_, vocabulary_size})),
      dense_(store_.matrix("cls.weight", {width_, width_})),
      dense_bias_(store_.vector("cls.bias", width_)),
      vectors_(cpu_device(), 3),
      norm_gain_(vectors_.add(GGML_TYPE_F32, {width_, 1, 1, 1})),
      norm_bias_(vectors_.add(GGML_TYPE_F32, {width_, 1, 1, 1})),
      output_bias_(vectors_.add(GGML_TYPE_F32, {vocabulary_size, 1, 1, 1})),
      scheduler_(nullptr, threads, kGraphSize) {
  const double mask = file.number("tokenizer.ggml.mask_token_id");
  if (mask < 0 || mask >= vocabulary_size)
    throw std::runtime_error("its mask token is not in its vocabulary");
  std::vector<float> output_bias = read_vector(file, "output.bias", output_bias_);
  output_bias[static_cast<size_t>(mask)] = -std::numeric_limits<float>::infinity();

  store_.load([](float) {});
  vectors_.allocate();
  fill(norm_gain_, read_vector(file, "norm.weight", norm_gain_));
  fill(norm_bias_, read_vector(file, "norm.bias", norm_bias_));
  fill(output_bias_, output_bias);
}

const float* Head::predict(std::span<const float> states) {
  const Owned<ggml_context> context =
      make_context(kGraphSize, api().ggml_graph_overhead_custom(kGraphSize, false));
  const Operations graph{context.get(), norm_epsilon_};
  Tensor input = graph.input(GGML_TYPE_F32, width_, std::ssize(states) / width_);
  Tensor x = api().ggml_gelu_erf(graph.context, graph.add(graph.project(dense_, input), dense_bias_));
  x = graph.add(graph.multiply(api().ggml_norm(graph.context, x, norm_epsilon_), norm_gain_), norm_bias_);
  Tensor logits = graph.add(graph.project(embeddings_, x), output_bias_);
  api().ggml_set_output(logits);

  ggml_cgraph* nodes = api().ggml_new_graph_custom(graph.context, kGraphSize, false);
  api().ggml_build_forward_expand(nodes, logits);
  scheduler_.prepare(nodes);
  fill(input, states);
  scheduler_.compute(nodes);
  // The memory is the scheduler's, and outlives the graph.
  return static_cast<const float*>(logits->data);
}

}  // namespace gesso::models::masked_lm
