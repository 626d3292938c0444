#pragma once

#include <cstdint>

#include "models/ggml/gguf_file.h"

namespace gesso::models {

using Tensor = ggml_tensor*;

// ggml's commonest operations, bound to one context, so that a graph reads like its formula.
struct Operations {
  ggml_context* context;
  float norm_epsilon;
  // Needed only by `run_next`.
  ggml_cgraph* graph = nullptr;

  // Adds to the graph, now, all that `x` still needs. A back end fuses only operations that are neighbours.
  Tensor run_next(Tensor x) const {
    api().ggml_build_forward_expand(graph, x);
    return x;
  }

  [[nodiscard]] Tensor input(ggml_type type, int64_t columns, int64_t rows = 1) const {
    Tensor tensor = api().ggml_new_tensor_2d(context, type, columns, rows);
    api().ggml_set_input(tensor);
    return tensor;
  }

  [[nodiscard]] Tensor add(Tensor left, Tensor right) const { return api().ggml_add(context, left, right); }
  // Element by element. `factor` is repeated to fit.
  [[nodiscard]] Tensor multiply(Tensor x, Tensor factor) const { return api().ggml_mul(context, x, factor); }
  [[nodiscard]] Tensor scale(Tensor x, float factor) const { return api().ggml_scale(context, x, factor); }

  [[nodiscard]] Tensor project(Tensor matrix, Tensor x) const {
    return api().ggml_mul_mat(context, matrix, x);
  }
  // Some GPUs sum a product in half precision unless they are told not to.
  [[nodiscard]] Tensor project_precisely(Tensor matrix, Tensor x) const {
    Tensor product = project(matrix, x);
    api().ggml_prec_set_acc(product, GGML_PREC_F32);
    return product;
  }

  // Each row to a root mean square of 1.
  [[nodiscard]] Tensor normalize(Tensor x) const { return api().ggml_rms_norm(context, x, norm_epsilon); }
  [[nodiscard]] Tensor normalize(Tensor x, Tensor gain) const { return multiply(normalize(x), gain); }

  [[nodiscard]] Tensor pick_rows(Tensor table, Tensor indices) const {
    return api().ggml_get_rows(context, table, indices);
  }
  [[nodiscard]] Tensor reshape(Tensor x, int64_t first, int64_t second, int64_t third = 1) const {
    return api().ggml_reshape_3d(context, x, first, second, third);
  }
  [[nodiscard]] Tensor contiguous(Tensor x) const { return api().ggml_cont(context, x); }
  [[nodiscard]] Tensor transposed(Tensor x) const { return contiguous(api().ggml_transpose(context, x)); }
};

}  // namespace gesso::models
