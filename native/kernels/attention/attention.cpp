#include "kernels/attention/attention.h"

#include <algorithm>
#include <limits>

namespace gesso::kernels {
namespace {

// With more tiles than this there is work for every thread without splits, whose results take memory.
constexpr int64_t kMostSplitTiles = 16;
constexpr int32_t kUnitsPerThread = 2;

int64_t divide_up(int64_t count, int64_t by) { return (count + by - 1) / by; }

// Grows `lines` to hold `count` floats.
template <typename Line>
float* room_for(std::vector<Line>& lines, int64_t count) {
  lines.resize(std::max<size_t>(lines.size(), divide_up(count, kWidestVector)));
  return reinterpret_cast<float*>(lines.data());
}

int64_t cost_of(const Visibility::Tile& tile) { return int64_t{tile.cell_count + 1} * tile.query_count; }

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

int32_t Attention::split_cells(const Tile& tile) const {
  // Many queries are transposed for each split, and their heads are tasks of their own.
  const bool many = has_many_queries(tile);
  const bool splits = std::ssize(visibility_.tiles) * (many ? shape_.kv_heads : 1) <= kMostSplitTiles;
  const int64_t blocks = divide_up(tile.cell_count, kMostBlockCells * (splits ? kMostSplits : 1));
  return static_cast<int32_t>(std::max<int64_t>(blocks, many ? 8 : 2)) * kMostBlockCells;
}

int64_t Attention::split_floats(const Task& task) const {
  return int64_t{task.heads} * task.tile->query_count * (shape_.value_size + kPartialExtra);
}

// Cuts a tile into about `pieces` units: by cells if it can, since a cell's heads lie together in memory.
void Attention::add_tasks(const Tile& tile, int32_t pieces, int64_t& partial_floats) {
  const int32_t cells = split_cells(tile);
  const int32_t splits = std::max(1, static_cast<int32_t>(divide_up(tile.cell_count, cells)));
  const int32_t tasks =
      has_many_queries(tile) ? shape_.kv_heads : std::min(shape_.kv_heads, (pieces + splits - 1) / splits);
  const int32_t runs = std::min(splits, (pieces + tasks - 1) / tasks);
  for (int32_t index = 0; index < tasks; ++index) {
    Task& task = tasks_.emplace_back();
    task.tile = &tile;
    task.first_head = shape_.kv_heads * index / tasks;
    task.heads = shape_.kv_heads * (index + 1) / tasks - task.first_head;
    task.splits = splits;
    task.split_cells = cells;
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
      const int32_t first = split * task.split_cells;
      pass.cells = visibility_.cells.data() + tile.cells_at + first;
      pass.reach = std::min(tile.cell_count, unit.end_split * task.split_cells) - first;
      pass.cell_count = std::min(task.split_cells, pass.reach);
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
  pass.scratch = room_for(workspace.scratch, (shape_.key_size + shape_.value_size + kMostBlockCells + 2) *
                                                 (tile.lanes + kMostBlockCells));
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
