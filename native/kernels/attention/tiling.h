#pragma once

#include "kernels/attention/parts.h"
#include "platform/unrolling.h"

// Both kernels go through the cells in blocks. They keep each query's largest score so far, and fade what
// they have summed when a block raises it.
namespace gesso::kernels {

using platform::unroll;

template <int32_t kValue>
using Constant = std::integral_constant<int32_t, kValue>;

// Calls `body` with `count` as a constant, or with kMost if that is less.
template <int32_t kMost, typename Body>
void with_count(int32_t count, Body body) {
  if constexpr (kMost > 1) {
    if (count < kMost) return with_count<kMost - 1>(count, body);
  }
  body(Constant<kMost>{});
}

// A vector runs along a head. Keys and values go straight from the cache to registers, a few cells at a time
// for all their heads, which is nearly the order in which they lie in memory.
template <typename V, int32_t kRegisters>
class FewQueries : AttentionParts<V> {
  using Parts = AttentionParts<V>;
  using Vector = typename V::Vector;

  static constexpr int32_t kWidth = V::kWidth;
  static constexpr int32_t kMostQueries = 4;
  // The elements of a cache line of F16, and of a block of Q8_0.
  static constexpr int32_t kLine = 32;
  // A step reads about this many elements, while the next step and half as many again are fetched, and all of
  // them fit the first-level cache. With several turns the arithmetic is the limit, and longer steps save
  // some.
  static constexpr int32_t kStepElements = 8192;

 public:
  static void attend(const AttentionPass& pass) { FewQueries(pass).run(); }

 private:
  // Prefetches later cells line by line, at the pace at which earlier ones are read. No processor foresees a
  // list of cells, and most fetch fastest in the order of memory.
  struct Lookahead {
    const std::byte* const* cell;
    const std::byte* const* last_cell;
    uintptr_t cell_bytes;
    // How far to go for kWidestVector elements read.
    uintptr_t pace;
    uintptr_t address = 0;
    uintptr_t end = 0;

    void follow(int32_t elements) {
      if (address >= end) {
        address = reinterpret_cast<uintptr_t>(*cell);
        end = address + cell_bytes;
        if (cell != last_cell) ++cell;
      }
      V::prefetch_near(address);
      address += elements / kWidestVector * pace;
    }
  };

  // Some cells of a block, for some queries of one head.
  struct Step {
    const std::byte* const* cells;
    int32_t count;
    int64_t head_offset;
    const float* queries;
    float* scores;
    float* partials;
  };

  explicit FewQueries(const AttentionPass& pass) : pass_(pass) {}

  [[nodiscard]] int32_t step_cells() const {
    int32_t cells = kBlockCells / 2;
    while (cells > 4 && cells * pass_.heads * pass_.key_size > turns_ * kStepElements) cells /= 2;
    return cells;
  }

  void run() {
    begin();
    for (first_ = 0; first_ < pass_.cell_count; first_ += kBlockCells) {
      count_ = Parts::least(kBlockCells, pass_.cell_count - first_);
      const int32_t padded = (count_ + 3) / 4 * 4;
      list(pass_.keys, first_, padded, cells_);
      list(pass_.values, first_, padded, cells_ + padded);
      list(pass_.keys, first_ + count_, ahead_ + 1, cells_ + 2 * padded);
      each_step(pass_.keys, pass_.key_size, cells_,
                [&](const Step& step, auto format, auto queries) { score<decltype(format), queries>(step); });
      for (int32_t index = 0; index < pass_.heads * pass_.query_count; ++index) weigh(index);
      each_step(pass_.values, pass_.value_size, cells_ + padded,
                [&](const Step& step, auto format, auto queries) { mix<decltype(format), queries>(step); });
    }
  }

  // A head's queries are laid out line by line, so that one pointer reaches them all.
  void begin() const {
    for (int32_t index = 0; index < pass_.heads * pass_.query_count; ++index) {
      float* query = query_at(index / pass_.query_count, index % pass_.query_count);
      for (int32_t at = 0; at < pass_.key_size; at += kWidth) {
        V::store(query + at / kLine * kLine * pass_.query_count + at % kLine,
                 V::multiply(V::load(pass_.queries[index] + at), V::splat(pass_.scale)));
      }
      Parts::fill(pass_.partials + index * partial_size_, partial_size_, 0);
      pass_.partials[index * partial_size_ + pass_.value_size] = Parts::kNoScore;
    }
  }

  [[nodiscard]] float* query_at(int32_t head, int32_t query) const {
    return queries_ + (head * pass_.query_count * ((pass_.key_size + kLine - 1) / kLine) + query) * kLine;
  }

  void list(CacheView cache, int32_t first, int32_t count, const std::byte** cells) const {
    for (int32_t cell = 0; cell < count; ++cell)
      cells[cell] = cache.data + pass_.cells[Parts::least(first + cell, pass_.reach - 1)] * cache.cell_stride;
  }

  // Calls visit(step, the cache's format, how many queries the step has).
  template <typename Visit>
  GESSO_FLATTEN void each_step(const CacheView& cache, int32_t size, const std::byte* const* cells,
                               Visit visit) {
    Parts::with_format(cache.type, [&](auto format) {
      const size_t pace = (format.bytes(kLine) * kWidestVector / kLine + turns_ - 1) / turns_;
      for (int32_t cell = 0; cell < count_; cell += step_) {
        const int32_t count = Parts::least(step_, count_ - cell);
        const std::byte* const* later = cells + cell + ahead_;
        lookahead_ = {later, later + count, pass_.heads * format.bytes(size), pace};
        for (int32_t head = 0; head < pass_.heads; ++head) {
          for (int32_t query = 0; query < pass_.query_count; query += kMostQueries) {
            const int32_t index = head * pass_.query_count + query;
            const Step step{cells + cell,
                            count,
                            head * cache.head_stride,
                            query_at(head, query),
                            scores_ + index * kBlockCells + cell,
                            pass_.partials + index * partial_size_};
            with_count<kMostQueries>(pass_.query_count - query,
                                     [&](auto queries) { visit(step, format, queries); });
          }
        }
      }
    });
  }

  // The sums of `kCells` cells share the registers with a vector of each cell's key, and one of a query.
  template <typename Format, int32_t kQueries, int32_t kCells = (4 * kQueries + 4 + 1 <= kRegisters ? 4 : 2)>
  GESSO_NOINLINE GESSO_FLATTEN void score(const Step& step) {
    const size_t size = pass_.key_size;
    Lookahead lookahead = lookahead_;
    const int64_t line_stride = kLine * pass_.query_count;
    for (int64_t first = 0; first < step.count; first += 4) {
      Vector sums[kQueries][4];
      unroll<4 / kCells>([&](auto part) {
        constexpr int32_t kFirst = part * kCells;
        const std::byte* keys[kCells];
        unroll<kCells>([&](auto cell) {
          keys[cell] = step.cells[first + kFirst + cell] + step.head_offset;
          unroll<kQueries>([&](auto row) { sums[row][kFirst + cell] = V::splat(0); });
        });
        const float* queries = step.queries;
        const auto add = [&](size_t at, auto elements) {
          unroll<kCells>([&](auto) { lookahead.follow(elements); });
          unroll<elements / kWidth>([&](auto vector) {
            Vector key[kCells];
            unroll<kCells>([&](auto cell) { key[cell] = Format::load(keys[cell], at, vector * kWidth); });
            unroll<kQueries>([&](auto row) {
              const Vector query = V::held(V::load(queries + row * kLine + vector * kWidth));
              unroll<kCells>([&](auto cell) {
                sums[row][kFirst + cell] =
                    V::held(V::multiply_add(key[cell], query, sums[row][kFirst + cell]));
              });
            });
          });
        };
        size_t at = 0;
        for (; at + kLine <= size; at += kLine, queries += line_stride) add(at, Constant<kLine>{});
        if (at < size) add(at, Constant<kWidestVector>{});
      });
      float* scores = step.scores + first;
      unroll<kQueries>([&](auto row) {
        V::store_totals(scores + row * kBlockCells, sums[row][0], sums[row][1], sums[row][2], sums[row][3]);
      });
    }
    lookahead_ = lookahead;
  }

  // Turns one query's scores into weights, and fades its earlier sums.
  GESSO_FLATTEN void weigh(int32_t index) const {
    // Copies, since a store of a vector may alias anything.
    const int32_t count = count_;
    const int32_t size = pass_.value_size;
    float* scores = scores_ + index * kBlockCells;
    float* partial = pass_.partials + index * partial_size_;
    Parts::cap(scores, count, pass_.soft_cap);
    for (int32_t cell = count - 1; cell >= 0 && first_ + cell >= pass_.first_biased; --cell) {
      scores[cell] +=
          pass_.biases[int64_t{first_ + cell - pass_.first_biased} * pass_.lanes + index % pass_.query_count];
    }
    for (int32_t cell = count; cell % kWidth != 0; ++cell) scores[cell] = Parts::kHidden;

    const Vector before = V::splat(partial[size]);
    Vector largest = before;
    for (int32_t cell = 0; cell < count; cell += kWidth) largest = V::max(largest, V::load(scores + cell));
    partial[size] = V::largest(largest);
    largest = V::splat(partial[size]);
    Vector total = V::splat(0);
    for (int32_t cell = 0; cell < count; cell += kWidth) {
      const Vector weight = Parts::weight_of(V::load(scores + cell), largest);
      V::store(scores + cell, weight);
      total = V::add(total, weight);
    }
    const Vector fade = Parts::weight_of(before, largest);
    partial[size + 1] = partial[size + 1] * V::largest(fade) + V::total(total);
    Parts::multiply(partial, size, fade);
  }

  template <typename Format, int32_t kQueries>
  GESSO_NOINLINE GESSO_FLATTEN void mix(const Step& given) {
    const Step step = given;
    Lookahead lookahead = lookahead_;
    const size_t size = pass_.value_size;
    const auto add = [&](size_t at, auto elements) {
      constexpr int32_t kVectors = elements / kWidth;
      const auto place = [&](size_t i) {
        return step.partials + i / kVectors * (size + kPartialExtra) + at + i % kVectors * kWidth;
      };
      Vector sums[kQueries * kVectors];
      unroll<kQueries * kVectors>([&](auto i) { sums[i] = V::load(place(i)); });
      int64_t cell = 0;
      do {
        unroll<kVectors>([&](auto vector) {
          if constexpr (vector * kWidth % kLine == 0) lookahead.follow(Parts::least(kLine, elements));
          const Vector value = Format::load(step.cells[cell] + step.head_offset, at, vector * kWidth);
          unroll<kQueries>([&](auto row) {
            Vector& sum = sums[row * kVectors + vector];
            sum = V::multiply_add(value, V::splat(step.scores[row * kBlockCells + cell]), sum);
          });
        });
      } while (++cell < step.count);
      unroll<kQueries * kVectors>([&](auto i) { V::store(place(i), sums[i]); });
    };
    // The sums share the registers with each query's weight, and a vector of values.
    constexpr int32_t kElements = (4 * kQueries + kQueries + 1 <= kRegisters ? 4 : 2) * kWidth;
    size_t at = 0;
    for (; at + kElements <= size; at += kElements) add(at, Constant<kElements>{});
    if constexpr (kElements > kWidestVector) {
      for (; at < size; at += kWidestVector) add(at, Constant<kWidestVector>{});
    }
    lookahead_ = lookahead;
  }

  const AttentionPass pass_;
  const int32_t partial_size_ = pass_.value_size + kPartialExtra;
  // A head is read again for each turn of its queries.
  const int32_t turns_ = (pass_.query_count + kMostQueries - 1) / kMostQueries;
  const int32_t step_ = step_cells();
  // How many cells the lookahead leads by.
  const int32_t ahead_ = step_ + Parts::least(step_, kStepElements / 2 / (pass_.heads * pass_.key_size));
  float* const scores_ = pass_.scratch;
  float* const queries_ = scores_ + pass_.heads * pass_.query_count * kBlockCells;
  // The block: where it starts in the pass, and its size.
  int32_t first_ = 0;
  int32_t count_ = 0;
  // What is read, in order: the block's keys, its values, and the next block's first keys.
  const std::byte* cells_[3 * kBlockCells + 1] = {};
  Lookahead lookahead_{};
};

// A lane is a query, so nothing is summed across a vector. A block's keys and values are widened once, and
// both the scores and the sums of values are then matrix products with a panel of up to three vectors.
template <typename V, int32_t kRegisters>
class ManyQueries : AttentionParts<V> {
  using Parts = AttentionParts<V>;
  using Vector = typename V::Vector;

  static constexpr int32_t kWidth = V::kWidth;
  static constexpr int32_t kPanelVectors = 3;
  static constexpr int32_t kPanelLanes = kPanelVectors * kWidth;
  static constexpr int32_t kMostRows = 8;
  static constexpr uintptr_t kLineBytes = 64;
  // Rows that lie a power of two apart would crowd into a few sets of the first-level cache.
  static constexpr int32_t kRowPadding = kWidestVector;

 public:
  static void attend(const AttentionPass& pass) { ManyQueries(pass).run(); }

 private:
  // Each of a panel's rows holds one float for each of its lanes.
  struct Panel {
    float* queries;
    // The rows of a partial result.
    float* sums;
    float* largest;
    float* total;
  };

  // How many rows of a product have their sums in registers at once.
  static constexpr int32_t rows_for(int32_t vectors) {
    return kMostRows * vectors < kRegisters ? kMostRows : kMostRows / 2;
  }

  explicit ManyQueries(const AttentionPass& pass) : pass_(pass) {}

  // Calls visit(panel, its first query, how many vectors wide it is).
  template <typename Visit>
  void each_panel(Visit visit) const {
    for (int32_t first = 0; first < pass_.query_count; first += kPanelLanes) {
      with_count<kPanelVectors>((pass_.query_count - first + kWidth - 1) / kWidth, [&](auto vectors) {
        const int32_t lanes = vectors * kWidth;
        float* queries = panels_ + first * (pass_.key_size + pass_.value_size + 2);
        float* sums = queries + pass_.key_size * lanes;
        float* largest = sums + pass_.value_size * lanes;
        visit(Panel{queries, sums, largest, largest + lanes}, first, vectors);
      });
    }
  }

  void run() {
    each_panel(
        [&](const Panel& panel, int32_t first, auto vectors) { begin<vectors * kWidth>(panel, first); });
    for (first_ = 0; first_ < pass_.cell_count; first_ += kBlockCells) {
      count_ = Parts::least(kBlockCells, pass_.cell_count - first_);
      widen(pass_.keys, pass_.key_size, keys_);
      widen(pass_.values, pass_.value_size, values_);
      each_panel(
          [&](const Panel& panel, int32_t first, auto vectors) { attend_block<vectors>(panel, first); });
    }
    each_panel([&](const Panel& panel, int32_t first, auto vectors) { end<vectors * kWidth>(panel, first); });
  }

  template <int32_t kLanes>
  void begin(const Panel& panel, int32_t first) const {
    for (int32_t lane = 0; lane < kLanes; ++lane) {
      const float* query = pass_.queries[Parts::least(first + lane, pass_.query_count - 1)];
      for (int32_t at = 0; at < pass_.key_size; ++at) panel.queries[at * kLanes + lane] = query[at];
    }
    Parts::multiply(panel.queries, pass_.key_size * kLanes, V::splat(pass_.scale));
    Parts::fill(panel.sums, (pass_.value_size + 2) * kLanes, 0);
    Parts::fill(panel.largest, kLanes, Parts::kNoScore);
  }

  template <int32_t kLanes>
  void end(const Panel& panel, int32_t first) const {
    for (int32_t lane = 0; lane < Parts::least(kLanes, pass_.query_count - first); ++lane) {
      float* partial = pass_.partials + (first + lane) * (pass_.value_size + kPartialExtra);
      for (int32_t at = 0; at < pass_.value_size + 2; ++at) partial[at] = panel.sums[at * kLanes + lane];
    }
  }

  // The last cell is repeated up to a whole number of a product's rows.
  GESSO_FLATTEN void widen(const CacheView& cache, int32_t size, float* floats) const {
    Parts::with_format(cache.type, [&]<typename Format>(Format) {
      for (int32_t cell = 0; cell < count_ || cell % kMostRows != 0; ++cell, floats += size + kRowPadding) {
        const std::byte* head =
            cache.data + pass_.cells[first_ + Parts::least(cell, count_ - 1)] * cache.cell_stride;
        for (int32_t at = 0; at < size; at += kWidth) V::store(floats + at, Format::load(head, at, 0));
      }
    });
  }

  // Prefetches a cell of the next block.
  void fetch_later(const CacheView& cache, int64_t size, int64_t cell) const {
    const int32_t index = pass_.cells[Parts::least(first_ + count_ + cell, pass_.reach - 1)];
    const auto head = reinterpret_cast<uintptr_t>(cache.data + index * cache.cell_stride);
    const uintptr_t end =
        head + (cache.type == CacheType::kF16 ? Parts::F16::bytes(size) : Parts::Q8::bytes(size));
    for (uintptr_t line = head / kLineBytes * kLineBytes; line < end; line += kLineBytes) V::prefetch(line);
  }

  // Adds to each row of `sums` the `depth` rows of `panel`, each times factor(row, step).
  template <int32_t kRows, int32_t kVectors, typename Factor>
  static void accumulate(Vector* sums, const float* panel, int64_t depth, Factor factor) {
    for (int64_t step = 0; step < depth; ++step, panel += kVectors * kWidth) {
      Vector lanes[kVectors];
      unroll<kVectors>([&](auto vector) { lanes[vector] = V::load(panel + vector * kWidth); });
      unroll<kRows>([&](auto row) {
        const Vector by = V::splat(factor(row, step));
        unroll<kVectors>([&](auto vector) {
          sums[row * kVectors + vector] = V::multiply_add(by, lanes[vector], sums[row * kVectors + vector]);
        });
      });
    }
  }

  template <int32_t kVectors>
  void attend_block(const Panel& panel, int32_t first_query) {
    score<kVectors>(panel, first_query == 0);
    Vector fades[kVectors];
    weigh<kVectors>(panel, first_query, fades);
    mix<kVectors>(panel, fades, first_query == 0);
  }

  template <int32_t kVectors, int32_t kRows = rows_for(kVectors)>
  GESSO_NOINLINE GESSO_FLATTEN void score(const Panel& panel, bool fetches) {
    const int64_t size = pass_.key_size;
    const int64_t stride = size + kRowPadding;
    for (int32_t cell = 0; cell < count_; cell += kRows) {
      for (int32_t row = 0; fetches && row < kRows; ++row) fetch_later(pass_.keys, size, cell + row);
      Vector sums[kRows * kVectors];
      unroll<kRows * kVectors>([&](auto i) { sums[i] = V::splat(0); });
      const float* keys = keys_ + cell * stride;
      accumulate<kRows, kVectors>(sums, panel.queries, size,
                                  [&](int64_t row, int64_t at) { return keys[row * stride + at]; });
      float* place = scores_ + cell * kVectors * kWidth;
      unroll<kRows * kVectors>([&](auto i) { V::store(place + i * kWidth, sums[i]); });
    }
  }

  template <int32_t kVectors, int32_t kRows = rows_for(kVectors)>
  GESSO_NOINLINE GESSO_FLATTEN void mix(const Panel& panel, const Vector* fades, bool fetches) {
    const int64_t size = pass_.value_size;
    const int64_t stride = size + kRowPadding;
    for (int64_t at = 0, fetched = 0; at < size; at += kRows) {
      for (; fetches && fetched * size < (at + kRows) * kBlockCells; ++fetched)
        fetch_later(pass_.values, size, fetched);
      float* place = panel.sums + at * kVectors * kWidth;
      Vector sums[kRows * kVectors];
      unroll<kRows * kVectors>(
          [&](auto i) { sums[i] = V::multiply(fades[i % kVectors], V::load(place + i * kWidth)); });
      const float* values = values_ + at;
      accumulate<kRows, kVectors>(sums, scores_, count_,
                                  [&](int64_t row, int64_t cell) { return values[cell * stride + row]; });
      unroll<kRows * kVectors>([&](auto i) { V::store(place + i * kWidth, sums[i]); });
    }
  }

  // Turns a panel's scores into weights, and gives the factors by which its earlier sums fade.
  template <int32_t kVectors>
  GESSO_NOINLINE GESSO_FLATTEN void weigh(const Panel& panel, int32_t first_query, Vector* fades) const {
    constexpr int32_t kLanes = kVectors * kWidth;
    // Copies, since a store of a vector may alias anything.
    float* const scores = scores_;
    float* const end = scores + count_ * kLanes;
    Parts::cap(scores, count_ * kLanes, pass_.soft_cap);
    for (int32_t cell = count_ - 1; cell >= 0 && first_ + cell >= pass_.first_biased; --cell) {
      const float* biases =
          pass_.biases + int64_t{first_ + cell - pass_.first_biased} * pass_.lanes + first_query;
      float* row = scores + cell * kLanes;
      for (int32_t at = 0; at < kLanes; at += kWidth)
        V::store(row + at, V::add(V::load(row + at), V::load(biases + at)));
    }
    Vector largest[kVectors];
    unroll<kVectors>([&](auto i) { largest[i] = V::load(panel.largest + i * kWidth); });
    for (const float* row = scores; row < end; row += kLanes)
      unroll<kVectors>([&](auto i) { largest[i] = V::max(largest[i], V::load(row + i * kWidth)); });
    for (int32_t i = 0, lane = 0; i < kVectors; ++i, lane += kWidth) {
      Vector total = V::splat(0);
      for (float* row = scores; row < end; row += kLanes) {
        const Vector weight = Parts::weight_of(V::load(row + lane), largest[i]);
        V::store(row + lane, weight);
        total = V::add(total, weight);
      }
      fades[i] = Parts::weight_of(V::load(panel.largest + lane), largest[i]);
      V::store(panel.largest + lane, largest[i]);
      V::store(panel.total + lane, V::multiply_add(fades[i], V::load(panel.total + lane), total));
    }
  }

  const AttentionPass pass_;
  float* const keys_ = pass_.scratch;
  float* const values_ = keys_ + kBlockCells * (pass_.key_size + kRowPadding);
  float* const scores_ = values_ + kBlockCells * (pass_.value_size + kRowPadding);
  float* const panels_ = scores_ + kBlockCells * kPanelLanes;
  // The block: where it starts in the pass, and its size.
  int32_t first_ = 0;
  int32_t count_ = 0;
};

template <typename V, int32_t kRegisters>
constexpr AttentionKernels attention_kernels(const char* name) {
  return {.name = name,
          .many_queries = 2 * kWidestVector,
          .attend_few = FewQueries<V, kRegisters>::attend,
          .attend_many = ManyQueries<V, kRegisters>::attend,
          .merge = AttentionParts<V>::merge};
}

}  // namespace gesso::kernels
