#include "llama/cpu/convolution.h"

#include <algorithm>
#include <cstring>

#include "llama/cpu/nodes.h"

namespace gesso::llama::cpu {
namespace {

constexpr int64_t kTaps = 4;
constexpr int64_t kWindow = kTaps - 1;
constexpr size_t kWindowBytes = kWindow * sizeof(float);
// Their outputs fill a cache line, and their inputs stay in the nearest cache for all the tokens.
constexpr int64_t kTileChannels = 16;

void pack_windows(const std::byte* from, size_t stride, std::byte* to, int64_t channels) {
  for (int64_t channel = 0; channel < channels; ++channel)
    std::memcpy(to + channel * kWindowBytes, from + channel * stride, kWindowBytes);
}

}  // namespace

bool is_supported_convolution(const ggml_tensor& node) {
  if (node.op != GGML_OP_SSM_CONV) return false;
  const ggml_tensor& taps = *node.src[1];
  return has_rows_of_floats(*node.src[0]) && has_rows_of_floats(taps) && taps.ne[0] == kTaps &&
         taps.nb[1] == kTaps * sizeof(float) && node.src[2] == nullptr;
}

void convolve(const ggml_tensor& node, int32_t thread, int32_t threads) {
  const ggml_tensor& inputs = *node.src[0];
  const size_t stride = inputs.nb[1] / sizeof(float);
  const int64_t end = node.ne[0] * (thread + 1) / threads;
  for (int64_t sequence = 0; sequence < node.ne[2]; ++sequence) {
    for (int64_t first = node.ne[0] * thread / threads; first < end; first += kTileChannels) {
      const int64_t channels = std::min(kTileChannels, end - first);
      for (int64_t token = 0; token < node.ne[1]; ++token) {
        const float* input = element<float>(inputs, token, first, sequence);
        const float* taps = element<float>(*node.src[1], 0, first);
        float* output = element<float>(node, first, token, sequence);
        for (int64_t channel = 0; channel < channels; ++channel, input += stride, taps += kTaps)
          output[channel] =
              (input[0] * taps[0] + input[2] * taps[2]) + (input[1] * taps[1] + input[3] * taps[3]);
      }
    }
  }
}

bool stores_windows(const ggml_tensor& node) {
  if (node.op != GGML_OP_CPY && node.op != GGML_OP_SET_ROWS) return false;
  const ggml_tensor& windows = *node.src[0];
  if (windows.ne[0] != kWindow || !has_rows_of_floats(windows) || !has_rows_of_floats(node)) return false;
  if (node.op == GGML_OP_CPY) return has_shape(node, {kWindow * windows.ne[1], windows.ne[2], 1, 1});
  const ggml_tensor& snapshots = *node.src[1];
  return snapshots.type == GGML_TYPE_I32 && rows_of(snapshots) == 1 && node.nb[2] == kWindowBytes;
}

void store_windows(const ggml_tensor& node, int32_t thread, int32_t threads) {
  const ggml_tensor& windows = *node.src[0];
  const int32_t channel_axis = node.op == GGML_OP_CPY ? 1 : 2;
  const size_t stride = windows.nb[channel_axis];
  const int64_t first = windows.ne[channel_axis] * thread / threads;
  const int64_t count = windows.ne[channel_axis] * (thread + 1) / threads - first;
  for (int64_t sequence = 0; sequence < windows.ne[channel_axis + 1]; ++sequence) {
    if (node.op == GGML_OP_CPY) {
      pack_windows(element<std::byte>(windows, 0, first, sequence), stride,
                   element<std::byte>(node, kWindow * first, sequence), count);
      continue;
    }
    for (int64_t window = 0; window < windows.ne[1]; ++window) {
      const int32_t snapshot = *element<int32_t>(*node.src[1], window, 0);
      pack_windows(element<std::byte>(windows, 0, window, first, sequence), stride,
                   element<std::byte>(node, 0, snapshot, first, sequence), count);
    }
  }
}

}  // namespace gesso::llama::cpu
