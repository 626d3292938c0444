#include "product_scene.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <random>
#include <thread>

#include "kernels/products/activations.h"
#include "platform/half.h"

namespace gesso::test {
namespace {

using kernels::WeightType;

struct Block {
  const uint8_t* bytes;

  [[nodiscard]] float half(int at) const {
    return platform::widen_f16(static_cast<uint16_t>(bytes[at] | bytes[at + 1] << 8));
  }
  [[nodiscard]] int bits(int at, int shift, int count) const {
    return bytes[at] >> shift & ((1 << count) - 1);
  }
  // Of 32 columns in 16 bytes.
  [[nodiscard]] int nibble(int at, int column) const { return bits(at + column % 16, column / 16 * 4, 4); }

  // Q4_K and Q5_K.
  [[nodiscard]] float with_minimum(int group, int code) const {
    const auto six_bits = [&](int which) {
      if (group < 4) return bits(4 + 4 * which + group, 0, 6);
      return bits(8 + group, 4 * which, 4) + 16 * bits(4 * which + group, 6, 2);
    };
    return half(0) * static_cast<float>(six_bits(0)) * static_cast<float>(code) -
           half(2) * static_cast<float>(six_bits(1));
  }

  [[nodiscard]] float weight(WeightType type, int index) const {
    constexpr float kFloat4[8] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    constexpr int kNonLinear[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
    const int group = index / 32;
    const int column = index % 32;
    const auto times = [](float scale, int code) { return scale * static_cast<float>(code); };
    switch (type) {
      case WeightType::kQ4_0:
        return times(half(0), nibble(2, column) - 8);
      case WeightType::kQ5_0:
        return times(half(0), nibble(6, column) + 16 * bits(2 + column / 8, column % 8, 1) - 16);
      case WeightType::kQ8_0:
        return times(half(0), static_cast<int8_t>(bytes[2 + column]));
      case WeightType::kMxfp4:
        return times(std::ldexp(kFloat4[nibble(1, column) % 8], bytes[0] - 127),
                     nibble(1, column) < 8 ? 1 : -1);
      case WeightType::kQ4_K:
        return with_minimum(group, bits(16 + group / 2 * 32 + column, group % 2 * 4, 4));
      case WeightType::kQ5_K:
        return with_minimum(
            group, bits(48 + group / 2 * 32 + column, group % 2 * 4, 4) + 16 * bits(16 + column, group, 1));
      case WeightType::kQ6_K: {
        const int low = bits(index / 128 * 64 + index % 64, index % 128 / 64 * 4, 4);
        const int high = bits(128 + index / 128 * 32 + column, group % 4 * 2, 2);
        return times(times(half(208), static_cast<int8_t>(bytes[192 + index / 16])), low + 16 * high - 32);
      }
      case WeightType::kIq4_xs: {
        const int scale = bits(4 + group / 2, group % 2 * 4, 4) + 16 * bits(2 + group / 4, group % 4 * 2, 2);
        return times(times(half(0), scale - 32), kNonLinear[nibble(8 + 16 * group, column)]);
      }
    }
    return std::nanf("");
  }
};

// Random bytes would make infinite scales.
void write_scales(WeightType type, std::byte* block, std::mt19937& random) {
  if (type == WeightType::kMxfp4) {
    block[0] = static_cast<std::byte>(118 + random() % 8);
    return;
  }
  const int count = type == WeightType::kQ4_K || type == WeightType::kQ5_K ? 2 : 1;
  for (ptrdiff_t index = 0; index < count; ++index) {
    // Of either sign, below 1/32, and now and then subnormal.
    const auto bits = static_cast<uint16_t>(random() % 0x2800 | (random() & 0x8000));
    std::memcpy(block + (type == WeightType::kQ6_K ? 208 : 2 * index), &bits, sizeof bits);
  }
}

// The scalar twin of quantising: what each activation is rounded to.
std::vector<double> rounded(const std::vector<float>& activations) {
  std::vector<double> values;
  for (auto group = activations.begin(); group != activations.end(); group += 32) {
    float largest = 0;
    std::for_each(group, group + 32, [&](float value) { largest = std::max(largest, std::abs(value)); });
    const double inverse = largest > 0 ? 127 / largest : 0;
    std::for_each(group, group + 32,
                  [&](float value) { values.push_back(std::nearbyint(value * inverse) * largest / 127); });
  }
  return values;
}

template <typename Work>
void on_threads(int32_t threads, Work work) {
  std::vector<std::thread> others;
  for (int32_t thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
  work(0);
  for (std::thread& other : others) other.join();
}

}  // namespace

std::vector<float> dequantized(WeightType type, const std::vector<std::byte>& blocks) {
  const kernels::BlockLayout layout = kernels::layout_of(type);
  std::vector<float> weights;
  for (size_t at = 0; at < blocks.size(); at += layout.bytes()) {
    const Block block{reinterpret_cast<const uint8_t*>(&blocks[at])};
    for (int index = 0; index < 32 * layout.groups; ++index) weights.push_back(block.weight(type, index));
  }
  return weights;
}

ProductScene::ProductScene(const Shape& wanted, uint32_t seed, int32_t fill)
    : shape(wanted), columns(32 * shape.blocks * kernels::layout_of(shape.type).groups) {
  std::mt19937 random(seed);
  const size_t block_bytes = kernels::layout_of(shape.type).bytes();
  weights.resize(block_bytes * shape.blocks * shape.rows * shape.experts);
  std::ranges::generate(weights, [&] { return static_cast<std::byte>(fill < 0 ? random() : fill); });
  for (size_t at = 0; at < weights.size(); at += block_bytes) write_scales(shape.type, &weights[at], random);
  std::normal_distribution<float> normal;
  for (int32_t group = 0; group < shape.tokens * columns / 32; ++group) {
    const float spread = random() % 16 == 0 ? 0 : std::exp(2 * normal(random));
    for (int32_t index = 0; index < 32; ++index) activations.push_back(spread * normal(random));
  }
  for (int32_t token = 0; token < shape.tokens; ++token) {
    choices.push_back(shape.experts == 1 ? 0 : static_cast<int32_t>(random() % (shape.experts + 1)) - 1);
  }
}

std::vector<float> ProductScene::computed(const kernels::ProductKernels& kernels, int32_t threads,
                                          bool is_packed) const {
  const kernels::Matrix matrix{&kernels, shape.type, columns, shape.rows, is_packed};
  std::vector<std::byte> packed(matrix.packed_bytes() * shape.experts);
  kernels::pack(matrix, shape.experts, weights.data(), packed.data(), threads);
  std::vector<kernels::Activations::Row> rows;
  rows.reserve(shape.tokens);
  for (int32_t token = 0; token < shape.tokens; ++token) {
    rows.push_back({&activations[static_cast<size_t>(token) * columns], choices[token], token});
  }
  kernels::Activations quantized;
  quantized.arrange(kernels, columns, rows);
  on_threads(threads, [&](int32_t thread) { quantized.quantize(thread, threads); });
  std::vector<float> output(static_cast<size_t>(shape.tokens) * shape.rows, std::nanf(""));
  std::atomic<int64_t> progress = 0;
  on_threads(threads, [&](int32_t /*thread*/) {
    quantized.multiply(matrix, (is_packed ? packed : weights).data(), output.data(), progress, threads);
  });
  return output;
}

double ProductScene::error_of(const std::vector<float>& output) const {
  const std::vector<float> matrices = dequantized(shape.type, weights);
  const std::vector<double> inputs = rounded(activations);
  double worst = 0;
  for (int64_t token = 0; token < shape.tokens; ++token) {
    for (int64_t row = 0; row < shape.rows; ++row) {
      double sum = 0;
      double magnitudes = 1e-30;
      for (int64_t column = 0; column < columns && choices[token] >= 0; ++column) {
        const double term = inputs[token * columns + column] *
                            matrices[(int64_t{choices[token]} * shape.rows + row) * columns + column];
        sum += term;
        magnitudes += std::abs(term);
      }
      const double error = std::abs(output[token * shape.rows + row] - sum) / magnitudes;
      if (std::isnan(error)) return error;
      worst = std::max(worst, error);
    }
  }
  return worst;
}

}  // namespace gesso::test
