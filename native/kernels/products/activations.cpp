#include "kernels/products/activations.h"

#include <algorithm>
#include <cstring>

namespace gesso::kernels {
namespace {

constexpr int32_t kMostBatchRows = 64;
// The rows of weights whose results are written together, so that they fill whole cache lines.
constexpr int64_t kBandRows = ProductKernels::kMostTileRows;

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

// Copies the first `count` results of each row from `totals`, which holds those of one tile after another.
void write_band(const float* totals, int64_t tile_rows, std::span<const Activations::Row> rows, float* output,
                int64_t stride, int64_t count) {
  // Every tile is a multiple of this, and a copy of a constant size needs no call.
  constexpr int64_t kPiece = 8;
  for (const Activations::Row& row : rows) {
    float* results = output + row.output * stride;
    for (int64_t at = 0; at < count; at += kPiece) {
      const int64_t in_tile = at & (tile_rows - 1);
      const float* piece = totals + (at - in_tile) * std::ssize(rows) + in_tile;
      if (at + kPiece <= count) {
        std::memcpy(results + at, piece, kPiece * sizeof(float));
      } else {
        std::copy_n(piece, count - at, results + at);
      }
    }
    totals += tile_rows;
  }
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
  const int64_t bands = (matrix.rows + kBandRows - 1) / kBandRows;
  const int64_t band_tiles = kBandRows / tile_rows;
  alignas(64) float totals[kMostBatchRows * kBandRows];
  // A unit is one band of weights times one batch.
  for (int64_t unit = 0, end = 0; claim(progress, bands * std::ssize(batches_), threads, unit, end);) {
    for (; unit < end; ++unit) {
      const Batch& batch = batches_[unit / bands];
      const int64_t band = unit % bands;
      const std::span rows(&rows_[batch.first], batch.rows);
      const int32_t index = rows.front().matrix;
      const ActivationGroup* groups = quantized_.data() + int64_t{batch.first} * groups_;
      std::fill_n(totals, batch.rows * kBandRows, 0.0F);
      float* own = totals;
      for (int64_t tile = band * band_tiles; index >= 0 && tile < std::min(tiles, (band + 1) * band_tiles);
           ++tile, own += batch.rows * tile_rows) {
        if (matrix.is_packed) {
          kernel(weights + (index * tiles + tile) * tile_bytes, groups_, groups, batch.rows, own);
        } else {
          multiply_stored(matrix, weights, index, tile, groups, batch.rows, own);
        }
      }
      write_band(totals, tile_rows, rows, output + band * kBandRows, matrix.rows,
                 std::min(kBandRows, matrix.rows - band * kBandRows));
    }
  }
}

}  // namespace gesso::kernels
