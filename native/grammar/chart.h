#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_set>
#include <vector>

#include "grammar/network.h"

namespace gesso::grammar {

// All the ways in which the text so far can be parsed.
using State = int32_t;
inline constexpr State kDead = -1;

// An Earley parser, so left recursion and ambiguity cost polynomial time. Equal item sets are one state and
// each move is remembered, which makes it a finite automaton that is built as far as it is used.
class Chart {
 public:
  explicit Chart(Network network);

  // Forgets every state, and returns the one before any text.
  State restart();

  // Until the next call, moves may do a fixed amount of work. Past that they throw std::runtime_error.
  void renew_allowance() { work_ = 0; }

  // For a byte, or kSilent.
  State after_symbol(State state, int32_t symbol) {
    const size_t move = (static_cast<size_t>(state) * network_.class_count()) + network_.class_of(symbol);
    if (moves_[move] == kUnknown) {
      const State next = scan(state, symbol);
      moves_[move] = next;
    }
    return moves_[move];
  }

  // By the edges that name the token, whatever its text.
  State after_token(State state, int32_t token) { return scan(state, kFirstToken + token); }

  // The parses of two states that end at the same place. Either may be dead.
  State merge(State first, State second);

  [[nodiscard]] bool accepts(State state) const;
  [[nodiscard]] std::vector<Edge> token_edges(State state) const;
  // In rising order.
  [[nodiscard]] std::vector<uint8_t> next_bytes(State state) const;

  // Roughly, in bytes.
  [[nodiscard]] size_t size() const { return size_; }

 private:
  // A node, and the state in which its rule was called.
  struct Item {
    int32_t node;
    State origin;

    auto operator<=>(const Item&) const = default;
  };
  using Items = std::vector<Item>;

  static constexpr State kUnknown = -2;
  // Origins: the state that holds the item, and the start of the text.
  static constexpr State kHere = -1;
  static constexpr State kOutside = -2;
  // Marks a state in which the text may end. It sorts first.
  static constexpr Item kFinished{.node = -1, .origin = kOutside};

  State scan(State state, int32_t symbol);
  State close();
  void finish(int32_t rule, State origin);
  void add(Item item);
  void spend();
  State intern(Items items);
  [[nodiscard]] std::span<const Edge> edges(Item item) const;

  Network network_;
  std::map<Items, State> states_;
  std::vector<const Items*> items_;
  std::vector<State> moves_;
  size_t size_ = 0;
  size_t work_ = 0;
  // The state that is being built, and the rules that have matched nothing in it.
  Items open_;
  std::unordered_set<uint64_t> seen_;
  std::unordered_set<int32_t> empty_rules_;
};

}  // namespace gesso::grammar
