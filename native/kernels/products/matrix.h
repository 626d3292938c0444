#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/products/kernels.h"

namespace gesso::kernels {

// The shape of a matrix of weights, and how it is packed for one set of kernels.
struct Matrix {
  const ProductKernels* kernels;
  WeightType type;
  int64_t columns;
  int64_t rows;
  // Otherwise the weights lie as GGUF stores them, and each product packs them piece by piece as it goes.
  bool is_packed = true;

  [[nodiscard]] int32_t groups() const { return static_cast<int32_t>(columns / kGroupColumns); }
  [[nodiscard]] int32_t blocks() const { return groups() / layout_of(type).groups; }
  [[nodiscard]] int64_t row_bytes() const { return int64_t{blocks()} * layout_of(type).bytes(); }
  [[nodiscard]] int64_t tiles() const { return (rows + kernels->tile_rows - 1) / kernels->tile_rows; }
  [[nodiscard]] int64_t tile_bytes() const { return row_bytes() * kernels->tile_rows; }
  // The size in the file, unless the last tile needs filling up.
  [[nodiscard]] int64_t packed_bytes() const { return tiles() * tile_bytes(); }
};

// Packs `count` matrices, which follow each other in `stored` as GGUF has them, on `threads` threads.
void pack(const Matrix& matrix, int64_t count, const std::byte* stored, std::byte* packed, int32_t threads);

// Undoes `pack`, in place.
void unpack(const Matrix& matrix, int64_t count, std::byte* weights);

// Writes one row of a packed matrix as GGUF stores it.
void unpack_row(const Matrix& matrix, const std::byte* packed, int64_t row, std::byte* stored);

// ProductKernels::Multiply for one tile of the `index`th of some matrices that are not packed. It gives the
// same bits.
void multiply_stored(const Matrix& matrix, const std::byte* stored, int64_t index, int64_t tile,
                     const ActivationGroup* activations, int32_t tokens, float* totals);

}  // namespace gesso::kernels
