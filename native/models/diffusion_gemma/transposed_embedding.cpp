#include "models/diffusion_gemma/transposed_embedding.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "models/diffusion_gemma/graph_context.h"

namespace gesso::models::diffusion_gemma {
namespace {

// In tokens. A slice has rows as long as a large model's longest, which products are tuned for, and is small
// enough to be sent to a GPU that does not keep it. A piece is what is unpacked at once while loading.
constexpr int64_t kSlice = 16384;
constexpr int32_t kPiece = 512;

// ggml sends a GPU the weights of a product with at least this many rows. With fewer, the CPU would be sent
// all the probabilities once for each slice.
constexpr int64_t kFewestStreamedRows = 32;

// GPUs round the operands of a product to half precision, where one chance in 262,144 is already subnormal.
constexpr float kHeadroom = 1024;

// Eight bits add less error than any quantised file has already, and every back end has a fast product for
// them.
ggml_type type_for(const Network& network) {
  const int64_t block = api().ggml_get_type_traits(GGML_TYPE_Q8_0)->blck_size;
  const bool stays_exact = network.weights.embedding->type == GGML_TYPE_F32;
  return stays_exact || network.model.vocabulary_size % block != 0 ? GGML_TYPE_F32 : GGML_TYPE_Q8_0;
}

Shape slice_shape(const Hyperparameters& model, int64_t first) {
  return {std::min(kSlice, model.vocabulary_size - first), model.width, 1, 1};
}

}  // namespace

TransposedEmbedding::TransposedEmbedding(const Network& network)
    : network_(network),
      type_(type_for(network)),
      place_(network.layout.place_of_occasional(type_, slice_shape(network.model, 0))),
      group_(place_.device, network.model.vocabulary_size / kSlice + 1, GGML_BACKEND_BUFFER_USAGE_WEIGHTS,
             place_.buffer_type) {
  for (int64_t first = 0; first < network.model.vocabulary_size; first += kSlice)
    slices_.push_back(group_.add(type_, slice_shape(network.model, first)));
}

size_t TransposedEmbedding::largest_graph_size() const { return 16 * slices_.size(); }

int64_t TransposedEmbedding::fewest_rows() const {
  return place_.device == network_.layout.head_device() ? 1 : kFewestStreamedRows;
}

void TransposedEmbedding::load(Scheduler& scheduler) {
  group_.allocate();
  const int64_t block = api().ggml_get_type_traits(type_)->blck_size;
  std::vector<std::byte> bytes;
  int32_t first = 0;
  for (Tensor slice : slices_) {
    const auto length = static_cast<int32_t>(slice->ne[0]);
    bytes.resize(api().ggml_nbytes(slice));
    for (int32_t offset = 0; offset < length; offset += kPiece) {
      transpose(scheduler, first + offset, std::min(kPiece, length - offset),
                &bytes[offset / block * slice->nb[0]], slice->nb[1]);
    }
    // The CPU packs only a tensor that is written whole.
    api().ggml_backend_tensor_set(slice, bytes.data(), 0, bytes.size());
    first += length;
  }
}

// Writes the columns of `count` tokens into rows that lie `stride` bytes apart.
void TransposedEmbedding::transpose(Scheduler& scheduler, int32_t first, int32_t count, std::byte* columns,
                                    size_t stride) const {
  const int32_t width = network_.model.width;
  const GraphContext graph(largest_graph_size(), network_.model);
  const Operations& op = graph.op();
  Tensor tokens = op.input(GGML_TYPE_I32, count);
  Tensor piece = api().ggml_cpy(op.context, op.transposed(op.pick_rows(network_.weights.embedding, tokens)),
                                api().ggml_new_tensor_2d(op.context, type_, count, width));
  graph.add(piece);
  scheduler.prepare(graph.get());
  std::vector<int32_t> ids(count);
  std::iota(ids.begin(), ids.end(), first);
  set_input<int32_t>(tokens, ids);
  scheduler.compute(graph.get());

  const size_t row_bytes = piece->nb[1];
  std::vector<std::byte> bytes(width * row_bytes);
  api().ggml_backend_tensor_get(piece, bytes.data(), 0, bytes.size());
  for (int32_t row = 0; row < width; ++row)
    std::memcpy(columns + row * stride, &bytes[row * row_bytes], row_bytes);
}

Tensor TransposedEmbedding::mix(const Operations& op, Tensor probabilities, float factor) const {
  Tensor sum = nullptr;
  size_t offset = 0;
  for (Tensor slice : slices_) {
    Tensor shares = api().ggml_view_2d(op.context, probabilities, slice->ne[0], probabilities->ne[1],
                                       probabilities->nb[1], offset);
    Tensor part = op.project_precisely(slice, op.scale(op.contiguous(shares), kHeadroom));
    sum = sum == nullptr ? part : op.add(sum, part);
    offset += slice->ne[0] * sizeof(float);
  }
  return op.scale(sum, factor / kHeadroom);
}

}  // namespace gesso::models::diffusion_gemma
