#include "kernels/attention/attention.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace gesso::kernels {
namespace {

constexpr int32_t kUnitsPerThread = 2;
// One thread merges all of a task, so more threads than this are better served by more tasks.
constexpr int32_t kMostUnitsPerTask = 8;
// Tiles of many queries are split only while there would be fewer units than this.
constexpr int64_t kEnoughUnits = 48;
// Bounds the partial results of tiles of few queries. Up to eight replies are split as each would be alone.
constexpr int64_t kMostTokenSplits = 8 * kMostSplits;

int64_t divide_up(int64_t count, int64_t by) { return (count + by - 1) / by; }

// Grows `lines` to hold `count` floats.
template <typename Line>
float* room_for(std::vector<Line>& lines, int64_t count) {
  lines.resize(std::max<size_t>(lines.size(), divide_up(count, kWidestVector)));
  return reinterpret_cast<float*>(lines.data());
}

int64_t cost_of(const Visibility::Tile& tile) { return int64_t{tile.cell_count + 1} * tile.query_count; }

// Every split but the last holds whole vectors of cells.
int32_t split_start(const Visibility::Tile& tile, int64_t split, int32_t splits) {
  const int64_t vectors = divide_up(tile.cell_count * split / splits, kWidestVector);
  return static_cast<int32_t>(std::min<int64_t>(vectors * kWidestVector, tile.cell_count));
}

}  // namespace

void Attention::arrange(const AttentionKernels& kernels, const AttentionShape& shape,
                        const AttentionMask& mask, int32_t threads) {
  kernels_ = &kernels;
  shape_ = shape;
  visibility_.scan(shape, mask);
  tasks_.clear();
  units_.clear();
  workspaces_.resize(threads);
  int64_t cost = 0;
  for (const Tile& tile : visibility_.tiles) cost += cost_of(tile);
  if (cost == 0) return;
  const int64_t pieces = threads == 1 ? 1 : kUnitsPerThread * threads;
  int64_t partial_floats = 0;
  for (const Tile& tile : visibility_.tiles)
    add_tasks(tile, static_cast<int32_t>(divide_up(pieces * cost_of(tile), cost)), partial_floats);
  room_for(partials_, partial_floats);
  // The largest go first, so that the threads finish together.
  std::ranges::stable_sort(units_, std::greater{}, [](const Unit& unit) {
    const Task& task = *unit.task;
    return cost_of(*task.tile) * task.heads * (unit.end_split - unit.first_split) / task.splits;
  });
}

bool Attention::has_many_queries(const Tile& tile) const {
  return tile.query_count >= kernels_->many_queries;
}

// A split costs time and memory of its own, so a tile has only as many as a large machine needs. A power of
// two shares out evenly among the usual numbers of threads.
int32_t Attention::count_splits(const Tile& tile) const {
  const int64_t tiles = std::ssize(visibility_.tiles);
  const int64_t heads = shape_.kv_heads;
  // The fewer heads there are to share out, the shorter a split may be.
  const auto by_length = [&](int64_t least_cells, int64_t tasks) {
    return tile.cell_count / (least_cells * std::min<int64_t>(tasks, 4));
  };
  const int64_t splits =
      has_many_queries(tile)
          ? std::min(by_length(kBlockCells, tiles * heads), kEnoughUnits / (tiles * heads))
          : std::min({by_length(kBlockCells / 2, heads), kMostSplits / std::min<int64_t>(heads, 2),
                      kMostTokenSplits / (tiles * tile.tokens)});
  return static_cast<int32_t>(std::bit_floor<uint64_t>(std::clamp<int64_t>(splits, 1, kMostSplits)));
}

int64_t Attention::split_floats(const Task& task) const {
  return int64_t{task.heads} * task.tile->query_count * (shape_.value_size + kPartialExtra);
}

// Cuts a tile into about `pieces` units: by cells if it can, since a cell's heads lie together in memory.
void Attention::add_tasks(const Tile& tile, int32_t pieces, int64_t& partial_floats) {
  const int32_t splits = count_splits(tile);
  const int32_t most_runs = std::min(splits, kMostUnitsPerTask);
  const int32_t tasks = has_many_queries(tile)
                            ? shape_.kv_heads
                            : std::min(shape_.kv_heads, (pieces + most_runs - 1) / most_runs);
  const int32_t runs = std::min(splits, (pieces + tasks - 1) / tasks);
  for (int32_t index = 0; index < tasks; ++index) {
    Task& task = tasks_.emplace_back();
    task.tile = &tile;
    task.first_head = shape_.kv_heads * index / tasks;
    task.heads = shape_.kv_heads * (index + 1) / tasks - task.first_head;
    task.splits = splits;
    task.partials_at = partial_floats;
    if (splits > 1) partial_floats += splits * split_floats(task);
    for (int32_t run = 0; run < runs; ++run)
      units_.push_back({&task, splits * run / runs, splits * (run + 1) / runs});
  }
}

void Attention::attend(const AttentionOperands& operands, std::atomic<int64_t>& progress, int32_t thread) {
  Workspace& workspace = workspaces_[thread];
  for (int64_t next = 0; (next = progress.fetch_add(1, std::memory_order_relaxed)) < std::ssize(units_);) {
    const Unit& unit = units_[next];
    Task& task = *unit.task;
    const Tile& tile = *task.tile;
    float* partials = task.splits == 1 ? room_for(workspace.partials, split_floats(task))
                                       : reinterpret_cast<float*>(partials_.data()) + task.partials_at;
    AttentionPass pass = prepare(task, operands, workspace);
    for (int32_t split = unit.first_split; split < unit.end_split; ++split) {
      const int32_t first = split_start(tile, split, task.splits);
      pass.cells = visibility_.cells.data() + tile.cells_at + first;
      pass.reach = split_start(tile, unit.end_split, task.splits) - first;
      pass.cell_count = split_start(tile, split + 1, task.splits) - first;
      pass.first_biased = tile.first_biased - first;
      pass.partials = partials + split * split_floats(task);
      (has_many_queries(tile) ? kernels_->attend_many : kernels_->attend_few)(pass);
    }
    const int32_t finished = unit.end_split - unit.first_split;
    if (task.finished_splits.fetch_add(finished, std::memory_order_acq_rel) + finished < task.splits)
      continue;
    task.finished_splits.store(0, std::memory_order_relaxed);
    merge(task, operands, partials);
  }
}

// All of a pass that is the same for each split.
AttentionPass Attention::prepare(const Task& task, const AttentionOperands& operands,
                                 Workspace& workspace) const {
  const Tile& tile = *task.tile;
  workspace.queries.clear();
  for (int32_t head = task.first_head; head < task.first_head + task.heads; ++head) {
    for (int32_t query = 0; query < tile.query_count; ++query) {
      workspace.queries.push_back(reinterpret_cast<const float*>(
          operands.queries + tile.slice * operands.query_slice_stride +
          (tile.first_token + query / shape_.group) * operands.query_token_stride +
          (head * shape_.group + query % shape_.group) * operands.query_head_stride));
    }
  }
  AttentionPass pass{};
  pass.keys = operands.keys;
  pass.keys.data += tile.slice * operands.key_slice_stride + task.first_head * pass.keys.head_stride;
  pass.values = operands.values;
  pass.values.data += tile.slice * operands.value_slice_stride + task.first_head * pass.values.head_stride;
  pass.key_size = shape_.key_size;
  pass.value_size = shape_.value_size;
  pass.heads = task.heads;
  pass.queries = workspace.queries.data();
  pass.query_count = tile.query_count;
  pass.lanes = tile.lanes;
  pass.scale = operands.scale;
  pass.soft_cap = operands.soft_cap;
  pass.biases = visibility_.biases.data() + tile.biases_at;
  pass.scratch = room_for(workspace.scratch, (shape_.key_size + shape_.value_size + 2 * kBlockCells) *
                                                 (int64_t{task.heads} * tile.query_count + 2 * kBlockCells));
  return pass;
}

void Attention::merge(const Task& task, const AttentionOperands& operands, const float* partials) const {
  const Tile& tile = *task.tile;
  const int64_t first_row = int64_t{tile.slice} * shape_.tokens + tile.first_token;
  for (int32_t kv_head = task.first_head; kv_head < task.first_head + task.heads; ++kv_head) {
    for (int32_t query = 0; query < tile.query_count; ++query) {
      const int32_t head = kv_head * shape_.group + query % shape_.group;
      const int64_t row = first_row + query / shape_.group;
      kernels_->merge(
          partials, task.splits, split_floats(task), shape_.value_size,
          operands.sinks != nullptr ? operands.sinks[head] : -std::numeric_limits<float>::infinity(),
          operands.output + (row * shape_.kv_heads * shape_.group + head) * shape_.value_size);
      partials += shape_.value_size + kPartialExtra;
    }
  }
}

}  // namespace gesso::kernels
