#include "kernels/products/activations.h"

#include <algorithm>

namespace gesso::kernels {
namespace {

constexpr int32_t kMostBatchRows = 64;

// Takes the next run of units, and returns false when there is none. Runs shrink towards the end, so that a
// thread reads long stretches of memory and all still finish together.
bool claim(std::atomic<int64_t>& progress, int64_t units, int32_t threads, int64_t& first, int64_t& end) {
  first = progress.load(std::memory_order_relaxed);
  do {
    if (first >= units) return false;
    end = first + std::max<int64_t>(1, (units - first) / (2 * threads - 1));
  } while (!progress.compare_exchange_weak(first, end, std::memory_order_relaxed));
  return true;
}

}  // namespace

void Activations::arrange(const ProductKernels& kernels, int64_t columns, std::span<const Row> rows) {
  kernels_ = &kernels;
  groups_ = static_cast<int32_t>(columns / kGroupColumns);
  rows_.assign(rows.begin(), rows.end());
  if (!std::ranges::is_sorted(rows_, {}, &Row::matrix)) std::ranges::stable_sort(rows_, {}, &Row::matrix);
  batches_.clear();
  for (int32_t index = 0; index < std::ssize(rows_); ++index) {
    if (index == 0 || batches_.back().rows == kMostBatchRows ||
        rows_[index].matrix != rows_[index - 1].matrix) {
      batches_.push_back({.first = index, .rows = 0});
    }
    ++batches_.back().rows;
  }
  quantized_.resize(std::max(quantized_.size(), rows_.size() * groups_));
}

void Activations::quantize(int32_t thread, int32_t threads) {
  const int64_t first = std::ssize(rows_) * thread / threads;
  const int64_t end = std::ssize(rows_) * (thread + 1) / threads;
  for (const Batch& batch : batches_) {
    ActivationGroup* groups = quantized_.data() + int64_t{batch.first} * groups_;
    for (int64_t row = std::max<int64_t>(first, batch.first);
         row < std::min<int64_t>(end, batch.first + batch.rows); ++row) {
      kernels_->quantize(rows_[row].values, groups_, groups + (row - batch.first), batch.rows);
    }
  }
}

void Activations::multiply(const Matrix& matrix, const std::byte* weights, float* output,
                           std::atomic<int64_t>& progress, int32_t threads) const {
  const ProductKernels::Multiply kernel = kernels_->multiply[static_cast<size_t>(matrix.type)];
  const int64_t tile_rows = kernels_->tile_rows;
  const int64_t tiles = matrix.tiles();
  const int64_t tile_bytes = matrix.tile_bytes();
  alignas(64) float totals[kMostBatchRows * ProductKernels::kMostTileRows];
  // A unit is one tile of weights times one batch.
  for (int64_t unit = 0, end = 0; claim(progress, tiles * std::ssize(batches_), threads, unit, end);) {
    for (; unit < end; ++unit) {
      const Batch& batch = batches_[unit / tiles];
      const int64_t tile = unit % tiles;
      const Row* rows = &rows_[batch.first];
      std::fill_n(totals, batch.rows * tile_rows, 0.0F);
      const ActivationGroup* groups = quantized_.data() + int64_t{batch.first} * groups_;
      if (rows->matrix >= 0 && matrix.is_packed) {
        kernel(weights + (rows->matrix * tiles + tile) * tile_bytes, groups_, groups, batch.rows, totals);
      } else if (rows->matrix >= 0) {
        multiply_stored(matrix, weights, rows->matrix, tile, groups, batch.rows, totals);
      }
      const int64_t first = tile * tile_rows;
      for (int32_t row = 0; row < batch.rows; ++row) {
        std::copy_n(totals + row * tile_rows, std::min(tile_rows, matrix.rows - first),
                    output + rows[row].output * matrix.rows + first);
      }
    }
  }
}

}  // namespace gesso::kernels
