#pragma once

#include "kernels/attention/parts.h"
#include "platform/unrolling.h"

// Both kernels go through the cells in blocks. They keep each query's largest score so far, and fade what
// they have summed when a block raises it.
namespace gesso::kernels {

using platform::unroll;

template <int32_t kValue>
using Constant = std::integral_constant<int32_t, kValue>;

// A vector runs along a head. Keys and values go straight from the cache to registers.
template <typename V, int32_t kRegisters>
class FewQueries : AttentionParts<V> {
  using Parts = AttentionParts<V>;
  using Lookahead = typename Parts::Lookahead;
  using Vector = typename V::Vector;

  static constexpr int32_t kWidth = V::kWidth;
  // Each query holds four sums in registers.
  static constexpr int32_t kMostQueries = kRegisters < 32 ? 3 : 4;
  // The elements of a cache line of F16, and of a block of Q8_0.
  static constexpr int32_t kLineElements = 32;
  // One block is read while the next is fetched, and both must fit the second-level cache.
  static constexpr int32_t kBlockBytes = 64 << 10;

 public:
  static void attend(const AttentionPass& pass) { FewQueries(pass).run(); }

 private:
  explicit FewQueries(const AttentionPass& pass) : pass_(pass) {}

  [[nodiscard]] int32_t block_cells() const {
    int32_t cells = kMostBlockCells;
    while (cells > kWidestVector && 2 * cells * pass_.keys.cell_stride > kBlockBytes) cells /= 2;
    return cells;
  }

  [[nodiscard]] float* partial(int32_t query) const {
    return pass_.partials + query * (pass_.value_size + kPartialExtra);
  }

  void run() {
    for (int32_t query = 0; query < pass_.heads * pass_.query_count; ++query) {
      Parts::fill(partial(query), pass_.value_size + kPartialExtra, 0);
      partial(query)[pass_.value_size] = Parts::kNoScore;
    }
    for (first_ = 0; first_ < pass_.cell_count; first_ += block_) {
      count_ = Parts::least(block_, pass_.cell_count - first_);
      for (int32_t cell = 0; cell < block_; ++cell) {
        const int32_t index = pass_.cells[first_ + Parts::least(cell, count_ - 1)];
        keys_[cell] = pass_.keys.data + index * pass_.keys.cell_stride;
        values_[cell] = pass_.values.data + index * pass_.values.cell_stride;
      }
      for (int32_t head = 0; head < pass_.heads; ++head) {
        for (int32_t query = 0; query < pass_.query_count; query += kMostQueries) {
          unroll<kMostQueries>([&](auto last) {
            if (last + 1 == Parts::least(kMostQueries, pass_.query_count - query))
              attend_block<last + 1>(head, query);
          });
        }
      }
    }
  }

  template <int32_t kQueries>
  void attend_block(int32_t head, int32_t query) {
    const int32_t index = head * pass_.query_count + query;
    look_ahead(next_keys_, query);
    Parts::with_format(pass_.keys.type, [&](auto format) {
      score<decltype(format), kQueries>(head * pass_.keys.head_stride, pass_.queries + index);
    });
    Vector fades[kQueries];
    for (int32_t row = 0; row < kQueries; ++row)
      fades[row] = weigh(scores_[row], query + row, partial(index + row) + pass_.value_size);
    look_ahead(next_values_, query);
    Parts::with_format(pass_.values.type, [&](auto format) {
      const int64_t offset = head * pass_.values.head_stride;
      int32_t at = 0;
      for (; at + 4 * kWidth <= pass_.value_size; at += 4 * kWidth)
        mix<decltype(format), kQueries, 4>(offset, at, index, fades);
      for (; at < pass_.value_size; at += kWidth) mix<decltype(format), kQueries, 1>(offset, at, index, fades);
    });
  }

  // Chooses what to prefetch while each cell is read. Where a head's queries take several turns, each turn
  // has its share, so that memory is never idle.
  void look_ahead(Lookahead& lookahead, int32_t query) {
    const int32_t turns = (pass_.query_count + kMostQueries - 1) / kMostQueries;
    Lookahead copy = lookahead;
    for (int32_t cell = 0, wait = query / kMostQueries, end = (count_ + 3) & ~3; cell < end; ++cell) {
      ahead_[cell] = wait == 0 ? copy.next() : copy.last();
      wait = (wait == 0 ? turns : wait) - 1;
    }
    lookahead = copy;
  }

  template <typename Format, int32_t kQueries>
  GESSO_NOINLINE GESSO_FLATTEN void score(int64_t head_offset, const float* const* queries) {
    const size_t size = pass_.key_size;
    for (int32_t cell = 0; cell < count_; cell += 4) {
      Vector sums[kQueries][4];
      unroll<4 * kQueries>([&](auto i) { sums[i / 4][i % 4] = V::splat(0); });
      const auto add = [&](size_t at, auto elements) {
        unroll<4 * elements / kWidth>([&](auto i) {
          constexpr int32_t kOffset = i / 4 * kWidth;
          // GCC would drop a lambda that only prefetched.
          if constexpr (kOffset == 0) V::prefetch_near(ahead_[cell + i] + Format::bytes(at));
          const Vector key = Format::load(keys_[cell + i % 4] + head_offset, at, kOffset);
          unroll<kQueries>([&](auto row) {
            sums[row][i % 4] = V::multiply_add(key, V::load(queries[row] + at + kOffset), sums[row][i % 4]);
          });
        });
      };
      size_t at = 0;
      for (; at + kLineElements <= size; at += kLineElements) add(at, Constant<kLineElements>{});
      if (at < size) add(at, Constant<kWidestVector>{});
      unroll<kQueries>([&](auto row) {
        V::store_totals(scores_[row] + cell, sums[row][0], sums[row][1], sums[row][2], sums[row][3]);
      });
    }
  }

  // Turns one query's dot products into weights, and returns the factor by which its earlier sums fade.
  GESSO_FLATTEN Vector weigh(float* scores, int32_t query, float* largest_and_total) const {
    for (int32_t cell = 0; cell < count_; cell += kWidth)
      V::store(scores + cell, Parts::score_of(V::load(scores + cell), pass_.scale, pass_.soft_cap));
    for (int32_t cell = count_ - 1; cell >= 0 && first_ + cell >= pass_.first_biased; --cell)
      scores[cell] += pass_.biases[int64_t{first_ + cell - pass_.first_biased} * pass_.lanes + query];
    for (int32_t cell = count_; cell % kWidth != 0; ++cell) scores[cell] = Parts::kHidden;

    const Vector before = V::splat(largest_and_total[0]);
    Vector largest = before;
    for (int32_t cell = 0; cell < count_; cell += kWidth) largest = V::max(largest, V::load(scores + cell));
    largest_and_total[0] = V::largest(largest);
    largest = V::splat(largest_and_total[0]);
    Vector total = V::splat(0);
    for (int32_t cell = 0; cell < count_; cell += kWidth) {
      const Vector weight = Parts::weight_of(V::load(scores + cell), largest);
      V::store(scores + cell, weight);
      total = V::add(total, weight);
    }
    const Vector fade = Parts::weight_of(before, largest);
    largest_and_total[1] = largest_and_total[1] * V::largest(fade) + V::total(total);
    return fade;
  }

  template <typename Format, int32_t kQueries, int32_t kVectors>
  GESSO_NOINLINE GESSO_FLATTEN void mix(int64_t head_offset, int32_t at, int32_t index, const Vector* fades) {
    const auto place = [&](int32_t i) { return partial(index + i / kVectors) + at + i % kVectors * kWidth; };
    Vector sums[kQueries * kVectors];
    unroll<kQueries * kVectors>(
        [&](auto i) { sums[i] = V::multiply(fades[i / kVectors], V::load(place(i))); });
    for (int32_t cell = 0; cell < count_; ++cell) {
      unroll<kVectors>([&](auto vector) {
        if constexpr (vector * kWidth % kLineElements == 0)
          V::prefetch_near(ahead_[cell] + Format::bytes(at + vector * kWidth));
        const Vector value = Format::load(values_[cell] + head_offset, at, vector * kWidth);
        unroll<kQueries>([&](auto row) {
          Vector& sum = sums[row * kVectors + vector];
          sum = V::multiply_add(value, V::splat(scores_[row][cell]), sum);
        });
      });
    }
    unroll<kQueries * kVectors>([&](auto i) { V::store(place(i), sums[i]); });
  }

  alignas(64) float scores_[kMostQueries][kMostBlockCells] = {};
  const AttentionPass pass_;
  const int32_t block_ = block_cells();
  Lookahead next_keys_{pass_, pass_.keys, block_};
  Lookahead next_values_{pass_, pass_.values, block_};
  // The block: where it starts in the pass, its size, and its cells, of which the last is repeated.
  int32_t first_ = 0;
  int32_t count_ = 0;
  const std::byte* keys_[kMostBlockCells] = {};
  const std::byte* values_[kMostBlockCells] = {};
  uintptr_t ahead_[kMostBlockCells] = {};
};

// A lane is a query, so nothing is summed across a vector. A block's keys and values are widened once, and
// both the scores and the sums of values are then matrix products with a panel of up to three vectors.
template <typename V, int32_t kRegisters>
class ManyQueries : AttentionParts<V> {
  using Parts = AttentionParts<V>;
  using Lookahead = typename Parts::Lookahead;
  using Vector = typename V::Vector;

  static constexpr int32_t kWidth = V::kWidth;
  static constexpr int32_t kPanelVectors = 3;
  static constexpr int32_t kPanelLanes = kPanelVectors * kWidth;
  static constexpr int32_t kBlock = kMostBlockCells;
  static constexpr int32_t kMostRows = 8;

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
      const int32_t vectors = Parts::least(kPanelVectors, (pass_.query_count - first + kWidth - 1) / kWidth);
      const int32_t lanes = vectors * kWidth;
      float* queries = panels_ + first * (pass_.key_size + pass_.value_size + 2);
      float* sums = queries + pass_.key_size * lanes;
      float* largest = sums + pass_.value_size * lanes;
      unroll<kPanelVectors>([&](auto last) {
        if (last + 1 != vectors) return;
        visit(Panel{queries, sums, largest, largest + lanes}, first,
              Constant<last + 1>{});
      });
    }
  }

  void run() {
    each_panel(
        [&](const Panel& panel, int32_t first, auto vectors) { begin<vectors * kWidth>(panel, first); });
    for (first_ = 0; first_ < pass_.cell_count; first_ += kBlock) {
      count_ = Parts::least(kBlock, pass_.cell_count - first_);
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
      for (int32_t cell = 0; cell < count_ || cell % kMostRows != 0; ++cell, floats += size) {
        const std::byte* head =
            cache.data + pass_.cells[first_ + Parts::least(cell, count_ - 1)] * cache.cell_stride;
        for (int32_t at = 0; at < size; at += kWidth) V::store(floats + at, Format::load(head, at, 0));
      }
    });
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
    for (int32_t vector = 0; vector < kVectors; ++vector)
      fades[vector] = weigh<kVectors * kWidth>(panel, vector * kWidth, first_query + vector * kWidth);
    mix<kVectors>(panel, fades, first_query == 0);
  }

  template <int32_t kVectors, int32_t kRows = rows_for(kVectors)>
  GESSO_NOINLINE GESSO_FLATTEN void score(const Panel& panel, bool fetches) {
    const int64_t size = pass_.key_size;
    for (int32_t cell = 0; cell < count_; cell += kRows) {
      for (int32_t row = 0; fetches && row < kRows; ++row) next_keys_.fetch_next(pass_.key_size);
      Vector sums[kRows * kVectors];
      unroll<kRows * kVectors>([&](auto i) { sums[i] = V::splat(0); });
      const float* keys = keys_ + cell * size;
      accumulate<kRows, kVectors>(sums, panel.queries, size,
                                  [&](int64_t row, int64_t at) { return keys[row * size + at]; });
      float* place = scores_ + cell * kVectors * kWidth;
      unroll<kRows * kVectors>([&](auto i) { V::store(place + i * kWidth, sums[i]); });
    }
  }

  template <int32_t kVectors, int32_t kRows = rows_for(kVectors)>
  GESSO_NOINLINE GESSO_FLATTEN void mix(const Panel& panel, const Vector* fades, bool fetches) {
    const int64_t size = pass_.value_size;
    for (int64_t at = 0, fetched = 0; at < size; at += kRows) {
      for (; fetches && fetched * size < (at + kRows) * kBlock; ++fetched) next_values_.fetch_next(pass_.value_size);
      float* place = panel.sums + at * kVectors * kWidth;
      Vector sums[kRows * kVectors];
      unroll<kRows * kVectors>(
          [&](auto i) { sums[i] = V::multiply(fades[i % kVectors], V::load(place + i * kWidth)); });
      const float* values = values_ + at;
      accumulate<kRows, kVectors>(sums, scores_, count_,
                                  [&](int64_t row, int64_t cell) { return values[cell * size + row]; });
      unroll<kRows * kVectors>([&](auto i) { V::store(place + i * kWidth, sums[i]); });
    }
  }

  // Turns the dot products of one vector of queries into weights, and returns the factors by which their
  // earlier sums fade.
  template <int32_t kLanes>
  [[nodiscard]] Vector weigh(const Panel& panel, int32_t lane, int32_t query) const {
    // Copies, since a store of a vector may alias anything.
    const AttentionPass pass = pass_;
    const int32_t count = count_;
    const int64_t first_bias = first_ - pass.first_biased;
    float* scores = scores_ + lane;
    const Vector before = V::load(panel.largest + lane);
    Vector largest = before;
    for (int32_t cell = 0; cell < count; ++cell) {
      Vector score = Parts::score_of(V::load(scores + cell * kLanes), pass.scale, pass.soft_cap);
      if (first_bias + cell >= 0)
        score = V::add(score, V::load(pass.biases + (first_bias + cell) * pass.lanes + query));
      V::store(scores + cell * kLanes, score);
      largest = V::max(largest, score);
    }
    const Vector fade = Parts::weight_of(before, largest);
    Vector total = V::splat(0);
    for (int32_t cell = 0; cell < count; ++cell) {
      const Vector weight = Parts::weight_of(V::load(scores + cell * kLanes), largest);
      V::store(scores + cell * kLanes, weight);
      total = V::add(total, weight);
    }
    V::store(panel.largest + lane, largest);
    V::store(panel.total + lane, V::multiply_add(fade, V::load(panel.total + lane), total));
    return fade;
  }

  const AttentionPass pass_;
  float* const keys_ = pass_.scratch;
  float* const values_ = keys_ + kBlock * pass_.key_size;
  float* const scores_ = values_ + kBlock * pass_.value_size;
  float* const panels_ = scores_ + kBlock * kPanelLanes;
  Lookahead next_keys_{pass_, pass_.keys, kBlock};
  Lookahead next_values_{pass_, pass_.values, kBlock};
  // The block: where it starts in the pass, and its size.
  int32_t first_ = 0;
  int32_t count_ = 0;
};

template <typename V, int32_t kRegisters>
constexpr AttentionKernels attention_kernels(const char* name) {
  return {.name = name,
          .many_queries = kWidestVector,
          .attend_few = FewQueries<V, kRegisters>::attend,
          .attend_many = ManyQueries<V, kRegisters>::attend,
          .merge = AttentionParts<V>::merge};
}

}  // namespace gesso::kernels
