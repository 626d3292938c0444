#include "llama/draft_graph.h"

#include <ggml-impl.h>

#include <cmath>
#include <span>

namespace gesso::llama {
namespace {

// The tensors of a graph have no buffer yet, while those of the cache do.
bool writes_cache(const ggml_tensor& node) {
  return (node.op == GGML_OP_SET_ROWS || node.op == GGML_OP_CPY) && node.view_src != nullptr &&
         node.view_src->buffer != nullptr;
}

// Every packing keeps tiles of rows in order, so the first rows are a matrix of their own. A view would lose
// what the buffer has noted of that packing.
ggml_tensor* first_rows(ggml_context* context, const ggml_tensor& weights, int64_t rows) {
  ggml_tensor* part = api().ggml_new_tensor_2d(context, weights.type, weights.ne[0], rows);
  part->buffer = weights.buffer;
  part->data = weights.data;
  part->extra = weights.extra;
  return part;
}

}  // namespace

void keep_cache_writes(ggml_cgraph* graph) {
  const std::span nodes(graph->nodes, graph->n_nodes);
  for (ggml_tensor* node : nodes) node->flags &= ~GGML_TENSOR_FLAG_COMPUTE;
  for (ggml_tensor* node : nodes) {
    if (writes_cache(*node)) api().ggml_build_forward_expand(graph, node);
  }
}

ggml_tensor* cut_vocabulary(ggml_context* context, ggml_cgraph* graph, ggml_tensor* logits, int64_t tokens) {
  if (logits->op != GGML_OP_MUL_MAT || tokens >= logits->ne[0]) return logits;
  const ggml_tensor& weights = *logits->src[0];
  if (weights.buffer == nullptr || weights.view_src != nullptr) return logits;

  const Api& call = api();
  ggml_tensor* scored = call.ggml_mul_mat(context, first_rows(context, weights, tokens), logits->src[1]);
  ggml_tensor* rest = call.ggml_new_tensor_2d(context, GGML_TYPE_F32, logits->ne[0] - tokens, logits->ne[1]);
  ggml_tensor* whole = call.ggml_concat(context, scored, call.ggml_fill_inplace(context, rest, -INFINITY), 0);
  call.ggml_set_output(whole);
  call.ggml_build_forward_expand(graph, whole);
  logits->flags &= ~GGML_TENSOR_FLAG_COMPUTE;
  return whole;
}

}  // namespace gesso::llama
