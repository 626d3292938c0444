#include "attention_scene.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <thread>

#include "../sampler/harness.h"
#include "platform/half.h"

namespace gesso::test {
namespace {

using kernels::CacheType;
using kernels::CacheView;

constexpr uint16_t kHidden = 0xfc00;
constexpr uint16_t kNan = 0x7e00;
constexpr int32_t kQ8Block = 34;

// Either sign, from 1/8 to 2.
uint16_t random_half(std::mt19937& random) { return 0x3000 | (random() & 0x8fff); }

uint16_t mask_entry(const SceneOptions& options, int32_t slice, int32_t token, int32_t column,
                    std::mt19937& random) {
  const kernels::AttentionShape& shape = options.shape;
  const int32_t position = shape.columns - shape.tokens + token - 3 * slice;
  if (options.mask == MaskKind::kRandom)
    return token % 11 == 5 || random() % 8 == 0 ? kHidden : random_half(random);
  bool sees = column <= position;
  if (options.mask == MaskKind::kWindow) sees = sees && column > position - 70;
  if (options.mask == MaskKind::kSequences) sees = sees && (column < 9 || column / 5 % 4 == token / 7 % 3);
  return sees ? 0 : kHidden;
}

CacheView fill_cache(std::vector<std::byte>& bytes, CacheType type, int32_t heads, int32_t size,
                     const std::vector<bool>& seen, std::mt19937& random) {
  const int64_t head_bytes = type == CacheType::kF16 ? 2 * size : size / 32 * kQ8Block;
  const int64_t cell_bytes = heads * head_bytes;
  bytes.resize(seen.size() * cell_bytes);
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint16_t pair = random_half(random);
    // A scale from 1/128 to 1/64, or two codes.
    if (type == CacheType::kQ8_0) pair = at % kQ8Block == 0 ? 0x2000 | (pair & 0x3ff) : random();
    std::memcpy(&bytes[at], seen[at / cell_bytes] ? &pair : &kNan, sizeof pair);
  }
  return {.data = bytes.data(), .type = type, .cell_stride = cell_bytes, .head_stride = head_bytes};
}

double element(const CacheView& cache, int64_t cell, int64_t head, int64_t index) {
  const std::byte* row = cache.data + cell * cache.cell_stride + head * cache.head_stride;
  const std::byte* at = row + (cache.type == CacheType::kF16 ? 2 * index : index / 32 * kQ8Block);
  uint16_t half = 0;
  std::memcpy(&half, at, sizeof half);
  const double code = cache.type == CacheType::kF16 ? 1 : static_cast<int8_t>(at[2 + index % 32]);
  return code * platform::widen_f16(half);
}

}  // namespace

SceneOptions random_options(uint32_t seed) {
  std::mt19937 random(seed);
  const auto pick = [&](std::initializer_list<int32_t> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const auto type_for = [&](int32_t size) {
    return size % 32 == 0 && random() % 2 == 0 ? CacheType::kQ8_0 : CacheType::kF16;
  };
  SceneOptions options{.shape = {.slices = pick({1, 1, 2, 3}),
                                 .tokens = pick({1, 1, 2, 3, 5, 17, 50}),
                                 .columns = pick({1, 7, 63, 64, 65, 129, 300, 700, 2100}),
                                 .kv_heads = pick({1, 2, 3, 8}),
                                 .group = pick({1, 1, 2, 3, 4, 5, 6, 7, 8, 16, 71}),
                                 .key_size = pick({16, 32, 64, 64, 80, 96, 128, 192, 256, 512, 576}),
                                 .value_size = 0},
                       .mask = static_cast<MaskKind>(seed % 5)};
  kernels::AttentionShape& shape = options.shape;
  shape.value_size = pick({shape.key_size, shape.key_size, shape.key_size, 48, 128, 512});
  // The twin is slow, so the largest scenes lose columns, and then tokens.
  constexpr int64_t kMostCost = 6'000'000;
  const int64_t cost =
      int64_t{shape.slices} * shape.kv_heads * shape.group * (shape.key_size + shape.value_size);
  shape.columns = std::clamp<int64_t>(kMostCost / cost, 1, shape.columns);
  shape.tokens = std::clamp<int64_t>(kMostCost / cost / shape.columns, 1, shape.tokens);
  options.key_type = type_for(shape.key_size);
  options.value_type = type_for(shape.value_size);
  options.lists_cells = options.mask != MaskKind::kNone && random() % 2 == 0;
  options.shares_mask = !options.lists_cells && random() % 2 == 0;
  options.values_view_keys =
      options.key_type == options.value_type && shape.value_size <= shape.key_size && random() % 4 == 0;
  options.has_sinks = random() % 3 == 0;
  options.soft_cap = static_cast<float>(pick({0, 0, 2, 50}));
  return options;
}

std::string describe(const SceneOptions& options) {
  const kernels::AttentionShape& shape = options.shape;
  return text(shape.slices, " slices of ", shape.tokens, " tokens and ", shape.columns, " columns, ",
              shape.kv_heads, " x ", shape.group, " heads of ", shape.key_size, " and ", shape.value_size,
              ", mask ", static_cast<int>(options.mask), ", types ", static_cast<int>(options.key_type),
              static_cast<int>(options.value_type), ", cap ", options.soft_cap);
}

Scene::Scene(const SceneOptions& options)
    : options(options), scale(2 / std::sqrt(static_cast<float>(options.shape.key_size))) {
  const kernels::AttentionShape& shape = options.shape;
  std::mt19937 random(shape.columns);
  const auto draw = [&] { return platform::widen_f16(random_half(random)); };
  const int32_t heads = shape.kv_heads * shape.group;
  std::generate_n(std::back_inserter(queries), shape.slices * shape.tokens * heads * shape.key_size, draw);
  if (options.has_sinks) std::generate_n(std::back_inserter(sinks), heads, [&] { return 4 * draw(); });
  if (options.lists_cells) {
    cells.resize(shape.slices * shape.columns);
    std::iota(cells.begin(), cells.end(), 0);
    std::ranges::shuffle(cells, random);
  }
  const int32_t mask_rows = options.mask == MaskKind::kNone ? 0 : (options.shares_mask ? 1 : shape.slices);
  for (int32_t row = 0; row < mask_rows * shape.tokens; ++row) {
    for (int32_t column = 0; column < shape.columns; ++column)
      mask.push_back(mask_entry(options, row / shape.tokens, row % shape.tokens, column, random));
  }
  std::vector<bool> seen(shape.slices * shape.columns);
  for (int32_t at = 0; at < shape.slices * shape.columns; ++at) {
    const int64_t cell = cell_of(at / shape.columns, at % shape.columns);
    for (int32_t token = 0; token < shape.tokens; ++token)
      if (std::isfinite(bias_of(at / shape.columns, token, at % shape.columns))) seen[cell] = true;
    if (options.lists_cells && !seen[cell] && at % 2 == 0) cells[at] = -1;
  }
  keys = fill_cache(key_bytes, options.key_type, shape.kv_heads, shape.key_size, seen, random);
  values = options.values_view_keys
               ? keys
               : fill_cache(value_bytes, options.value_type, shape.kv_heads, shape.value_size, seen, random);
}

int64_t Scene::cell_of(int64_t slice, int64_t column) const {
  const int64_t at = slice * options.shape.columns + column;
  return cells.empty() ? at : cells[at];
}

float Scene::bias_of(int64_t slice, int64_t token, int64_t column) const {
  const int64_t at = (slice * options.shape.tokens + token) * options.shape.columns + column;
  return mask.empty() ? 0 : platform::widen_f16(mask[at % mask.size()]);
}

std::vector<float> Scene::expected() const {
  const kernels::AttentionShape& shape = options.shape;
  const int32_t heads = shape.kv_heads * shape.group;
  std::vector<float> output;
  for (int32_t query = 0; query < shape.slices * shape.tokens * heads; ++query) {
    const int32_t slice = query / heads / shape.tokens;
    const int32_t kv_head = query % heads / shape.group;
    double total = sinks.empty() ? 0 : std::exp(sinks[query % heads]);
    std::vector<double> sums(shape.value_size);
    for (int32_t column = 0; column < shape.columns; ++column) {
      const double bias = bias_of(slice, query / heads % shape.tokens, column);
      if (std::isinf(bias)) continue;
      const int64_t cell = cell_of(slice, column);
      double score = 0;
      for (int32_t at = 0; at < shape.key_size; ++at)
        score += element(keys, cell, kv_head, at) * queries[query * shape.key_size + at] * scale;
      if (options.soft_cap != 0) score = options.soft_cap * std::tanh(score / options.soft_cap);
      const double weight = std::exp(score + bias);
      total += weight;
      for (int32_t at = 0; at < shape.value_size; ++at)
        sums[at] += weight * element(values, cell, kv_head, at);
    }
    for (const double sum : sums) output.push_back(total == 0 ? 0 : static_cast<float>(sum / total));
  }
  return output;
}

std::vector<float> Scene::computed(const kernels::AttentionKernels& kernels, int32_t threads) const {
  const kernels::AttentionShape& shape = options.shape;
  const int64_t head_stride = shape.key_size * int64_t{sizeof(float)};
  const int64_t token_stride = head_stride * shape.kv_heads * shape.group;
  const int64_t slice_cells = cells.empty() ? shape.columns : 0;
  std::vector<float> output(queries.size() / shape.key_size * shape.value_size);
  const kernels::AttentionOperands operands{.queries = reinterpret_cast<const std::byte*>(queries.data()),
                                            .query_token_stride = token_stride,
                                            .query_head_stride = head_stride,
                                            .query_slice_stride = token_stride * shape.tokens,
                                            .keys = keys,
                                            .values = values,
                                            .key_slice_stride = slice_cells * keys.cell_stride,
                                            .value_slice_stride = slice_cells * values.cell_stride,
                                            .scale = scale,
                                            .soft_cap = options.soft_cap,
                                            .sinks = sinks.empty() ? nullptr : sinks.data(),
                                            .output = output.data()};
  kernels::Attention attention;
  attention.arrange(kernels, shape,
                    {.biases = mask.empty() ? nullptr : mask.data(),
                     .slices = options.shares_mask ? 1 : shape.slices,
                     .cells = cells.empty() ? nullptr : cells.data()},
                    threads);
  // The second layer shows that the first leaves the arrangement fit for use.
  for (int32_t layer = 0; layer < 2; ++layer) {
    std::ranges::fill(output, std::numeric_limits<float>::quiet_NaN());
    std::atomic<int64_t> progress = 0;
    std::vector<std::thread> others;
    for (int32_t thread = 1; thread < threads; ++thread)
      others.emplace_back([&, thread] { attention.attend(operands, progress, thread); });
    attention.attend(operands, progress, 0);
    for (std::thread& other : others) other.join();
  }
  return output;
}

float largest_difference(const std::vector<float>& first, const std::vector<float>& second) {
  EXPECT_EQUAL(first.size(), second.size());
  float largest = 0;
  for (size_t at = 0; at < first.size() && !std::isnan(largest); ++at)
    largest = std::max(std::abs(first[at] - second[at]), largest);
  return largest;
}

}  // namespace gesso::test
