#include "grammar/constraint.h"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <string>
#include <utility>

namespace gesso::grammar {
namespace {

constexpr size_t kMostMasks = 256;
// Most states belong to tokens that were never drawn. Past this many bytes of them the chart starts afresh.
constexpr size_t kMostGarbage = size_t{1} << 25U;

void mark(std::vector<uint32_t>& mask, int32_t token) {
  mask[token / 32] |= 1U << static_cast<uint32_t>(token % 32);
}

}  // namespace

Constraint::Constraint(std::shared_ptr<Lexicon> lexicon, Network network, std::span<const int32_t> shown,
                       std::span<const uint8_t> opening)
    : lexicon_(std::move(lexicon)),
      chart_(std::move(network)),
      shown_(shown.begin(), shown.end()),
      opening_(opening.begin(), opening.end()) {
  reparse();
  if (states_.back() == kDead) throw std::invalid_argument("The start of the reply does not fit its format.");
}

bool Constraint::allows(int32_t token) {
  chart_.renew_allowance();
  return after(states_.back(), token) != kDead;
}

std::span<const uint32_t> Constraint::allowed() {
  const State state = states_.back();
  if (const auto known = masks_.find(state); known != masks_.end()) return known->second;
  if (masks_.size() == kMostMasks) masks_.clear();
  chart_.renew_allowance();
  return masks_.emplace(state, mask_of(state)).first->second;
}

void Constraint::accept(int32_t token) {
  chart_.renew_allowance();
  const State next = after(states_.back(), token);
  if (next == kDead) {
    throw std::invalid_argument("Token " + std::to_string(token) + " does not fit the reply's format here.");
  }
  tokens_.push_back(token);
  states_.push_back(next);
  if (chart_.size() > size_after_reparse_ + kMostGarbage) reparse();
}

void Constraint::rewind(size_t length) {
  if (length > tokens_.size()) throw std::invalid_argument("a constraint cannot be rewound forwards");
  tokens_.resize(length);
  states_.resize(length + 1);
}

std::vector<uint8_t> Constraint::bytes_after(std::span<const uint8_t> text) {
  chart_.renew_allowance();
  const State state = after_text(states_.back(), text);
  if (state == kDead || chart_.accepts(state)) return {};
  return chart_.next_bytes(state);
}

State Constraint::after(State state, int32_t token) {
  const Lexicon::Kind kind = lexicon_->kind(token);
  if (kind == Lexicon::Kind::kEnd) return chart_.accepts(state) ? state : kDead;
  const bool is_read = kind == Lexicon::Kind::kText || std::ranges::find(shown_, token) != shown_.end();
  const State by_text =
      is_read ? after_text(state, lexicon_->piece(token)) : chart_.after_symbol(state, kSilent);
  return chart_.merge(by_text, chart_.after_token(state, token));
}

State Constraint::after_text(State state, std::span<const uint8_t> text) {
  for (const uint8_t byte : text) {
    if (state == kDead) break;
    state = chart_.after_symbol(state, byte);
  }
  return state;
}

Constraint::Mask Constraint::mask_of(State state) {
  const int32_t size = lexicon_->size();
  Mask mask((size + 31) / 32);
  mark_texts(state, mask);
  for (const Edge& edge : chart_.token_edges(state)) {
    for (int32_t token = edge.low - kFirstToken; token <= std::min(edge.high - kFirstToken, size - 1);
         ++token) {
      if (lexicon_->kind(token) == Lexicon::Kind::kText) mark(mask, token);
    }
  }
  for (const int32_t token : lexicon_->others()) {
    if (after(state, token) != kDead) mark(mask, token);
  }
  int32_t count = 0;
  for (const uint32_t word : mask) count += std::popcount(word);
  return count == size ? Mask() : mask;
}

void Constraint::mark_texts(State state, Mask& mask) {
  // The state after each byte of the token before, up to the first byte that did not fit.
  std::vector<State> path{state};
  for (const auto& [token, shared, rest] : lexicon_->texts()) {
    if (shared >= path.size()) continue;
    path.resize(shared + 1);
    State next = path.back();
    for (const uint8_t byte : rest) {
      next = chart_.after_symbol(next, byte);
      if (next == kDead) break;
      path.push_back(next);
    }
    if (next != kDead) mark(mask, token);
  }
}

void Constraint::reparse() {
  masks_.clear();
  chart_.renew_allowance();
  states_ = {after_text(chart_.restart(), opening_)};
  for (const int32_t token : tokens_) {
    chart_.renew_allowance();
    states_.push_back(after(states_.back(), token));
  }
  size_after_reparse_ = chart_.size();
}

}  // namespace gesso::grammar
