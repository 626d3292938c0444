#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "grammar/chart.h"
#include "grammar/lexicon.h"
#include "grammar/network.h"

namespace gesso::grammar {

// Where one reply stands in its grammar. Any call may throw std::runtime_error, for a grammar that is too
// ambiguous to follow. After accept() has thrown so, the constraint is of no further use; the others leave it
// where it was.
class Constraint {
 public:
  // The grammar reads the control tokens in `shown` as their spelling, and the others as kSilent. `opening`
  // is text that comes before the first token. Throws std::invalid_argument if the grammar does not allow it.
  Constraint(std::shared_ptr<Lexicon> lexicon, Network network, std::span<const int32_t> shown,
             std::span<const uint8_t> opening);

  // Looks at this token alone. An end token is allowed where the text may end.
  bool allows(int32_t token);

  // Bit t % 32 of word t / 32 is set if token t is allowed. Empty when every token is. It lasts until the
  // next call of allowed() or accept().
  std::span<const uint32_t> allowed();

  // Throws std::invalid_argument for a token that is not allowed.
  void accept(int32_t token);

  // Goes back to where it was after `length` tokens.
  void rewind(size_t length);

  [[nodiscard]] size_t length() const { return tokens_.size(); }

  // The bytes that may come next if the reply goes on with `text`, in rising order. None if it may end there.
  std::vector<uint8_t> bytes_after(std::span<const uint8_t> text);

 private:
  using Mask = std::vector<uint32_t>;

  State after(State state, int32_t token);
  State after_text(State state, std::span<const uint8_t> text);
  Mask mask_of(State state);
  void mark_texts(State state, Mask& mask);
  void reparse();

  std::shared_ptr<Lexicon> lexicon_;
  Chart chart_;
  std::vector<int32_t> shown_;
  std::vector<uint8_t> opening_;
  std::vector<int32_t> tokens_;
  // One more than there are tokens.
  std::vector<State> states_;
  std::unordered_map<State, Mask> masks_;
  size_t size_after_reparse_ = 0;
};

}  // namespace gesso::grammar
