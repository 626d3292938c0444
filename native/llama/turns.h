#pragma once

// Forward passes and slices of a picture's encoding take turns, in the order in which they ask. ggml's
// threads spin while they wait for each other, so two graphs at once on the same cores would both crawl.
namespace gesso::llama {

void begin_turn();
void end_turn();

class Turn {
 public:
  Turn() { begin_turn(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { end_turn(); }
};

}  // namespace gesso::llama
