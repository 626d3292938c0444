#pragma once

#include <cmath>

#include "kernels/delta_net/kernels.h"
#include "platform/unrolling.h"

namespace gesso::kernels {
namespace {

using platform::unroll;

// The delta rule for one band, written once over a vector type V. Every token meets the same arithmetic, so
// its result has the same bits wherever a pass begins or ends.
template <typename V>
class Band {
 public:
  static void advance(const DeltaNet& net, int64_t first, int64_t end) {
    for (int64_t index = first; index < end; ++index) Band(net, index).run();
    V::finish_streams();
  }

 private:
  using Vector = typename V::Vector;

  static constexpr int32_t kWidth = V::kWidth;
  static constexpr int32_t kLineFloats = 16;
  static constexpr int32_t kStepRows = 4;

  Band(const DeltaNet& net, int64_t index)
      : net_(net),
        size_(net.size),
        sequence_(index * kBandRows / size_ / net.heads),
        head_(index * kBandRows / size_ % net.heads),
        row_(index * kBandRows % size_),
        offset_((head_ * size_ + row_) * size_) {}

  GESSO_FLATTEN void run() const {
    alignas(64) float rows[kBandRows * kLargestDeltaHead];
    const float scale = 1 / sqrtf(static_cast<float>(size_));
    const float* before = net_.states[sequence_] + offset_;
    for (int64_t token = 0; token < net_.tokens; ++token, before = rows) {
      const int64_t gate = (sequence_ * net_.tokens + token) * net_.heads + head_;
      const float decay = expf(net_.gates[gate]);
      const float* query = vector_of(net_.queries, head_ % net_.key_heads, token);
      const float* key = vector_of(net_.keys, head_ % net_.key_heads, token);
      const float* values = vector_of(net_.values, head_, token) + row_;
      const int64_t age = net_.tokens - 1 - token;

      float deltas[kBandRows];
      for (int32_t row = 0; row < kBandRows; row += 8) recall(before + row * size_, key, deltas + row);
      for (int32_t row = 0; row < kBandRows; ++row)
        deltas[row] = (values[row] - decay * deltas[row]) * net_.betas[gate];

      // Memory is read and written a few rows at a time, so that the arithmetic goes on meanwhile.
      float* output = net_.output + gate * size_ + row_;
      for (int32_t row = 0; row < kBandRows; row += kStepRows) {
        const int64_t at = row * size_;
        if (token == 0) prefetch_next_band(before + at);
        update(before + at, decay, deltas + row, key, query, rows + at, output + row);
        if (age < net_.snapshots.count) keep(rows + at, snapshot_of(age) + at);
      }
      for (int32_t row = 0; row < kBandRows; ++row) output[row] *= scale;
    }
  }

  float* snapshot_of(int64_t age) const {
    const Snapshots& snapshots = net_.snapshots;
    return snapshots.data + age * snapshots.snapshot_stride + sequence_ * snapshots.sequence_stride + offset_;
  }

  const float* vector_of(const HeadVectors& vectors, int64_t head, int64_t token) const {
    return vectors.data + sequence_ * vectors.sequence_stride + token * vectors.token_stride +
           head * vectors.head_stride;
  }

  // The products of eight rows with the key.
  void recall(const float* rows, const float* key, float* products) const {
    Vector sums[8];
    unroll<8>([&](auto row) { sums[row] = V::splat(0); });
    for (int64_t column = 0; column < size_; column += kWidth) {
      const Vector keys = V::held(V::load(key + column));
      unroll<8>([&](auto row) {
        sums[row] = V::multiply_add(V::load(rows + row * size_ + column), keys, sums[row]);
      });
    }
    V::store_totals(products, sums[0], sums[1], sums[2], sums[3]);
    V::store_totals(products + 4, sums[4], sums[5], sums[6], sums[7]);
  }

  // Writes the new rows of a step, and their products with the query.
  void update(const float* before, float decay, const float* deltas, const float* key, const float* query,
              float* after, float* products) const {
    const int64_t size = size_;
    const Vector decays = V::splat(decay);
    Vector steps[kStepRows];
    Vector sums[kStepRows];
    unroll<kStepRows>([&](auto row) {
      steps[row] = V::splat(deltas[row]);
      sums[row] = V::splat(0);
    });
    for (int64_t column = 0; column < size; column += kWidth) {
      const Vector keys = V::held(V::load(key + column));
      const Vector queries = V::held(V::load(query + column));
      unroll<kStepRows>([&](auto row) {
        const int64_t at = row * size + column;
        const Vector state = V::multiply_add(steps[row], keys, V::multiply(V::load(before + at), decays));
        V::store(after + at, state);
        sums[row] = V::multiply_add(state, queries, sums[row]);
      });
    }
    V::store_totals(products, sums[0], sums[1], sums[2], sums[3]);
  }

  void prefetch_next_band(const float* rows) const {
    const uintptr_t next = reinterpret_cast<uintptr_t>(rows) + kBandRows * size_ * sizeof(float);
    for (int64_t at = 0; at < kStepRows * size_; at += kLineFloats) V::prefetch(next + at * sizeof(float));
  }

  // A plain store would first read the line from memory, and at most one snapshot is ever read again.
  void keep(const float* rows, float* snapshot) const {
    const int64_t count = kStepRows * size_;
    if (reinterpret_cast<uintptr_t>(snapshot) % sizeof(Vector) == 0) {
      for (int64_t at = 0; at < count; at += kWidth) V::stream(snapshot + at, V::load(rows + at));
    } else {
      for (int64_t at = 0; at < count; at += kWidth) V::store(snapshot + at, V::load(rows + at));
    }
  }

  const DeltaNet& net_;
  const int64_t size_;
  const int64_t sequence_;
  const int64_t head_;
  const int64_t row_;
  // Of the band, in a state.
  const int64_t offset_;
};

}  // namespace
}  // namespace gesso::kernels
