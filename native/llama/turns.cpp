#include "llama/turns.h"

#include <atomic>
#include <cstdint>

namespace gesso::llama {
namespace {

// A ticket lock: a mutex would let the thread that has just finished go again.
std::atomic<uint32_t> issued{0};
std::atomic<uint32_t> serving{0};

}  // namespace

void begin_turn() {
  const uint32_t ticket = issued++;
  for (uint32_t now = serving; now != ticket; now = serving) serving.wait(now);
}

void end_turn() {
  ++serving;
  serving.notify_all();
}

}  // namespace gesso::llama
