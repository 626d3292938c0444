#include "emulator.h"

#include <ggml-impl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../gpu/shim/threadgroup.h"
#include "platform/half.h"

#define FUNCTION static inline
#define UNROLL
#define METHOD
#define ROLLED
#define KERNEL(name, threads, resident_blocks) void name

// The names of kernels/prelude.h.
namespace gesso::models::cuda {
namespace {

using std::min;
namespace shim = test::shim;

using Copies = std::vector<std::pair<uint8_t*, const uint8_t*>>;
using Columns = std::array<float, 4>;

struct Operands {
  Columns upper_row;
  Columns lower_row;
  Columns token;
  const uint8_t* chunk;
};

struct Thread {
  std::deque<Copies> batches{1};
  // Two, as a lane can be one product ahead of the lanes that read from it.
  std::array<Operands, 2> offered{};
  uint32_t products = 0;
};

struct Block {
  uint32_t x = 0;
  uint32_t y = 0;
  std::vector<uint8_t> shared;
  std::vector<Thread> threads;
  // Whatever lets another fiber run must set this again.
  uint32_t current = 0;
  bool copied_amiss = false;
} block;

// A NaN in any format, so that it shows in the sums if it is ever used.
constexpr uint8_t kRubbish = 0xff;

uint32_t thread_index() { return block.current; }
uint32_t block_x() { return block.x; }
uint32_t block_y() { return block.y; }
uint8_t* shared_memory() { return block.shared.data(); }

void barrier() {
  const uint32_t index = block.current;
  shim::wait_for_threadgroup();
  block.current = index;
}

float exchange(float value, uint32_t mask) {
  const uint32_t index = block.current;
  const uint32_t bits = shim::shuffle_xor({std::bit_cast<uint32_t>(value)}, mask)[0];
  block.current = index;
  return std::bit_cast<float>(bits);
}

uint32_t of_first_lane(uint32_t value) {
  return std::bit_cast<uint32_t>(exchange(std::bit_cast<float>(value), block.current % kLanes));
}

uint32_t fetch_and_add(uint32_t* counter, uint32_t value) {
  return std::exchange(*counter, *counter + value);
}

// A copy spoils its target as early as it may, and fills it as late.
void start_copy(uint8_t* to, const uint8_t* from) {
  const auto offset = static_cast<size_t>(to - shared_memory());
  if ((offset | std::bit_cast<uintptr_t>(from)) % kChunkBytes != 0 ||
      offset + kChunkBytes > block.shared.size()) {
    block.copied_amiss = true;
    return;
  }
  std::memset(to, kRubbish, kChunkBytes);
  block.threads[block.current].batches.back().emplace_back(to, from);
}

void end_batch_of_copies() { block.threads[block.current].batches.emplace_back(); }

template <uint32_t kLatest>
void await_copies() {
  for (auto& batches = block.threads[block.current].batches; batches.size() > kLatest + 1;
       batches.pop_front()) {
    for (const auto& [to, from] : batches.front()) std::memcpy(to, from, kChunkBytes);
  }
}

uint32_t shift_pair(uint32_t low, uint32_t high, uint32_t bits) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> bits);
}

uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t word = 0;
  for (uint32_t at = 0; at < 4; ++at)
    word |= (shift_pair(low, high, 8 * (selector >> 4 * at & 7)) & 0xff) << 8 * at;
  return word;
}

float first_of(uint32_t halves) { return platform::widen_f16(static_cast<uint16_t>(halves)); }
float second_of(uint32_t halves) { return first_of(halves >> 16); }

uint32_t halves_of(float first, float second) {
  return ggml_compute_fp32_to_fp16(first) | uint32_t{ggml_compute_fp32_to_fp16(second)} << 16;
}

uint32_t subtract_halves(uint32_t left, uint32_t right) {
  return halves_of(first_of(left) - first_of(right), second_of(left) - second_of(right));
}

uint32_t multiply_add_halves(uint32_t left, uint32_t right, uint32_t addend) {
  return halves_of(first_of(left) * first_of(right) + first_of(addend),
                   second_of(left) * second_of(right) + second_of(addend));
}

uint32_t word_of(const uint8_t* chunk, uint32_t index) {
  uint32_t word = 0;
  std::memcpy(&word, chunk + index * sizeof word, sizeof word);
  return word;
}

// Shows this lane's operands to its warp. Returns a way to see any lane's.
auto offer(const Operands& operands) {
  const uint32_t index = block.current;
  const uint32_t turn = block.threads[index].products++ % 2;
  block.threads[index].offered[turn] = operands;
  exchange(0, 0);
  return [=](uint32_t lane) -> const Operands& {
    return block.threads[index / kLanes * kLanes + lane].offered[turn];
  };
}

void load_fragments(const uint8_t* chunk, uint32_t (&words)[4]) {
  const auto of_lane = offer({{}, {}, {}, chunk});
  const uint32_t lane = block.current % kLanes;
  for (uint32_t at = 0; at < 4; ++at) words[at] = word_of(of_lane(8 * at + lane / 4).chunk, lane % 4);
}

void multiply_fragment(const uint32_t* upper_row, const uint32_t* lower_row, const uint32_t* token,
                       float* sums) {
  const auto columns_of = [](const uint32_t* words) {
    return Columns{first_of(words[0]), second_of(words[0]), first_of(words[1]), second_of(words[1])};
  };
  const auto of_lane = offer({columns_of(upper_row), columns_of(lower_row), columns_of(token), nullptr});
  const uint32_t lane = block.current % kLanes;
  for (uint32_t which = 0; which < 2; ++which) {
    for (uint32_t part = 0; part < 4; ++part) {
      const Operands& rows = of_lane(lane / 4 * 4 + part);
      const Columns& inputs = of_lane(4 * (2 * (lane % 4) + which) + part).token;
      for (uint32_t column = 0; column < 4; ++column) {
        sums[which] += rows.upper_row[column] * inputs[column];
        sums[2 + which] += rows.lower_row[column] * inputs[column];
      }
    }
  }
}

template <uint32_t kTokens>
void start_fragments(const uint32_t* upper_row, const uint32_t* lower_row, const uint8_t* stage,
                     uint32_t start, float* sums) {
  const uint32_t lane = block.current % kLanes;
  for (uint32_t first = 0; first < kTokens; first += kFragmentTokens) {
    std::array<uint32_t, 2> token{};
    for (uint32_t at = 0; at < 2; ++at) {
      // The hardware swizzles by the bits of the address.
      const size_t offset = stage - shared_memory() + start + (first + lane / 4) * 128 + at * kChunkBytes;
      token[at] = word_of(shared_memory() + (offset ^ (offset >> 3 & 0x70)), lane % 4);
    }
    multiply_fragment(upper_row, lower_row, token.data(), sums + first / 2);
  }
}

void pin(auto& /*value*/) {}
void begin_fragments() {}
void end_fragments() {}
template <uint32_t>
void await_fragments() {}

#include "models/cuda/kernels/kernels.h"

void run_thread(const Launch& launch, bool is_hopper) {
  switch (launch.kernel) {
    case Kernel::kPrepareInputs:
      return prepare_inputs(std::get<Preparation>(launch.job));
    case Kernel::kSortChoices:
      return sort_choices(std::get<Sorting>(launch.job));
    case Kernel::kMultiplyNarrow:
      return is_hopper ? multiply<kHopperTilings.narrow>(std::get<Multiplication>(launch.job))
                       : multiply_narrow(std::get<Multiplication>(launch.job));
    case Kernel::kMultiplyWide:
      return is_hopper ? multiply<kHopperTilings.wide>(std::get<Multiplication>(launch.job))
                       : multiply_wide(std::get<Multiplication>(launch.job));
  }
}

class Emulator final : public Queue {
 public:
  explicit Emulator(const Capabilities& capabilities) : capabilities_(capabilities) {}

  [[nodiscard]] Capabilities capabilities() const override { return capabilities_; }

  void launch(const Launch& launch) override {
    if (launch.shared_bytes > capabilities_.shared_bytes) throw std::runtime_error("too much shared memory");
    for (block.y = 0; block.y < launch.blocks_y; ++block.y) {
      for (block.x = 0; block.x < launch.blocks_x; ++block.x) {
        block.shared.assign(launch.shared_bytes, kRubbish);
        block.threads.assign(launch.threads, {});
        shim::run_threadgroup(launch.threads, [&](uint32_t index) {
          block.current = index;
          run_thread(launch, capabilities_.tilings.narrow.has_warpgroups);
        });
      }
    }
    if (std::exchange(block.copied_amiss, false))
      throw std::runtime_error("a copy was misaligned or out of bounds");
  }

  void follow_ggml() override {}
  void lead_ggml() override {}

  std::function<void()> record(std::function<void()> work) override { return work; }

 private:
  Capabilities capabilities_;
};

}  // namespace
}  // namespace gesso::models::cuda

std::unique_ptr<gesso::models::cuda::Queue> gesso::test::open_emulator(
    const models::cuda::Capabilities& capabilities) {
  return std::make_unique<models::cuda::Emulator>(capabilities);
}
