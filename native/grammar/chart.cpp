#include "grammar/chart.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace gesso::grammar {
namespace {

// Every other request waits while one token is checked, so the work for it is bounded.
constexpr size_t kMostWork = size_t{1} << 24U;
constexpr size_t kMostBytes = size_t{1} << 28U;
constexpr size_t kBytesPerState = 96;

}  // namespace

Chart::Chart(Network network) : network_(std::move(network)) {}

State Chart::restart() {
  states_.clear();
  items_.clear();
  moves_.clear();
  size_ = 0;
  open_.clear();
  seen_.clear();
  add({.node = 0, .origin = kOutside});
  return close();
}

State Chart::merge(State first, State second) {
  if (first == kDead || second == kDead) return std::max(first, second);
  Items items;
  std::ranges::set_union(*items_[first], *items_[second], std::back_inserter(items));
  return intern(std::move(items));
}

bool Chart::accepts(State state) const { return items_[state]->front() == kFinished; }

std::vector<Edge> Chart::token_edges(State state) const {
  std::vector<Edge> found;
  for (const Item item : *items_[state]) {
    std::ranges::copy_if(edges(item), std::back_inserter(found),
                         [](const Edge& edge) { return edge.low >= kFirstToken; });
  }
  return found;
}

std::vector<uint8_t> Chart::next_bytes(State state) const {
  std::array<bool, kSilent> is_next{};
  for (const Item item : *items_[state]) {
    for (const Edge& edge : edges(item)) {
      if (edge.low < 0) continue;
      for (int32_t byte = edge.low; byte <= std::min(edge.high, kSilent - 1); ++byte) is_next[byte] = true;
    }
  }
  std::vector<uint8_t> found;
  for (int32_t byte = 0; byte < kSilent; ++byte) {
    if (is_next[byte]) found.push_back(static_cast<uint8_t>(byte));
  }
  return found;
}

State Chart::scan(State state, int32_t symbol) {
  open_.clear();
  seen_.clear();
  for (const Item item : *items_[state]) {
    spend();
    for (const Edge& edge : edges(item)) {
      if (edge.low < 0 || symbol < edge.low || symbol > edge.high) continue;
      add({.node = edge.to, .origin = item.origin == kHere ? state : item.origin});
    }
  }
  return close();
}

State Chart::close() {
  empty_rules_.clear();
  Items kept;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
  for (size_t index = 0; index < open_.size(); ++index) {
    const Item item = open_[index];
    bool waits = item == kFinished;
    for (const Edge& edge : edges(item)) {
      const bool calls = edge.low == Edge::kCall;
      if (calls) add({.node = edge.high, .origin = kHere});
      if (edge.low == Edge::kSkip || (calls && empty_rules_.contains(edge.high))) {
        add({.node = edge.to, .origin = item.origin});
      }
      if (edge.low == Edge::kReturn) finish(edge.high, item.origin);
      waits = waits || calls || edge.low >= 0;
    }
    // Without the items that are spent, a loop comes back to the state that it left.
    if (waits) kept.push_back(item);
  }
  std::ranges::sort(kept);
  return kept.empty() ? kDead : intern(std::move(kept));
}

void Chart::finish(int32_t rule, State origin) {
  if (origin == kOutside) {
    add(kFinished);
    return;
  }
  if (origin == kHere) empty_rules_.insert(rule);
  const Items& callers = origin == kHere ? open_ : *items_[origin];
  // NOLINTNEXTLINE(modernize-loop-convert): the open list moves as it grows.
  for (size_t index = 0, count = callers.size(); index < count; ++index) {
    const Item caller = callers[index];
    spend();
    for (const Edge& edge : edges(caller)) {
      if (edge.low != Edge::kCall || edge.high != rule) continue;
      add({.node = edge.to, .origin = caller.origin == kHere ? origin : caller.origin});
    }
  }
}

void Chart::add(Item item) {
  spend();
  const uint64_t key =
      (uint64_t{static_cast<uint32_t>(item.node)} << 32U) | static_cast<uint32_t>(item.origin);
  if (seen_.insert(key).second) open_.push_back(item);
}

void Chart::spend() {
  if (++work_ <= kMostWork && size_ <= kMostBytes) return;
  throw std::runtime_error(
      "The grammar can read this reply in too many ways to follow. Rewrite its rules so that they overlap "
      "less.");
}

State Chart::intern(Items items) {
  const auto [entry, is_new] = states_.try_emplace(std::move(items), static_cast<State>(items_.size()));
  if (is_new) {
    items_.push_back(&entry->first);
    moves_.resize(moves_.size() + network_.class_count(), kUnknown);
    size_ += kBytesPerState + (entry->first.size() * sizeof(Item)) + (network_.class_count() * sizeof(State));
  }
  return entry->second;
}

std::span<const Edge> Chart::edges(Item item) const {
  return item == kFinished ? std::span<const Edge>() : network_.edges(item.node);
}

}  // namespace gesso::grammar
