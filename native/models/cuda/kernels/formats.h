// Turns ggml's quantised blocks into half precision. A lane unpacks a run of 32 neighbouring weights at a
// time.

inline constexpr uint32_t kRunColumns = 32;

struct alignas(kChunkBytes) Chunk {
  uint32_t words[4];
};

// Each weight is (its byte - the format's zero) * scale - minimum.
struct Run {
  uint32_t bytes[kRunColumns / 4];
  // One for each half of the run, in half precision.
  uint32_t scales;
  // The same number twice.
  uint32_t minimum;
};

inline constexpr uint32_t kLowNibbles = 0x0f0f0f0fU;
inline constexpr uint32_t kSignsOfBytes = 0x80808080U;
inline constexpr uint32_t kSignsOfHalves = 0x80008000U;

FUNCTION uint32_t twice_first(uint32_t halves) { return pick_bytes(halves, 0, 0x1010); }
FUNCTION uint32_t twice_second(uint32_t halves) { return pick_bytes(halves, 0, 0x3232); }

// The first or second pair of a word's bytes, less `zero`. A byte under 0x64 is 1024 more than itself.
FUNCTION uint32_t widen(uint32_t bytes, uint32_t pair, uint32_t zero) {
  return subtract_halves(pick_bytes(bytes, 0x64646464U, pair == 0 ? 0x4140 : 0x4342),
                         0x64006400U + zero * 0x10001U);
}

FUNCTION uint32_t load_pair(const uint8_t* window, uint32_t offset) {
  return *reinterpret_cast<const uint16_t*>(window + offset);
}

// `offset` need only be even. It reads up to a word past the end.
template <uint32_t kWords>
FUNCTION void load_words(const uint8_t* window, uint32_t offset, uint32_t (&words)[kWords]) {
  const auto* aligned = reinterpret_cast<const uint32_t*>(window + (offset & ~3U));
  UNROLL for (uint32_t at = 0; at < kWords; ++at) {
    words[at] = shift_pair(aligned[at], aligned[at + 1], 8 * (offset & 3));
  }
}

// `read` gives one of the eight runs of a slab, which starts `skew` bytes into `window`.
template <Format kFormat>
struct Blocks;

template <>
struct Blocks<Format::kQ4K> {
  static constexpr uint32_t kZero = 0;

  FUNCTION Run read(const uint8_t* window, uint32_t /*skew*/, uint32_t index) {
    const auto* chunks = reinterpret_cast<const Chunk*>(window);
    Run run;
    UNROLL for (uint32_t part = 0; part < 2; ++part) {
      const Chunk nibbles = chunks[1 + index / 2 * 2 + part];
      UNROLL for (uint32_t at = 0; at < 4; ++at) {
        run.bytes[4 * part + at] = nibbles.words[at] >> (index % 2 * 4) & kLowNibbles;
      }
    }
    const Chunk header = chunks[0];
    const auto six_bits = [&](uint32_t own, uint32_t shared) {
      return index < 4 ? own & 0x3f3f3f3fU : (shared & kLowNibbles) | (own >> 2 & 0x30303030U);
    };
    const uint32_t steps =
        pick_bytes(six_bits(header.words[1], header.words[3]),
                   six_bits(header.words[2], header.words[3] >> 4), 0x40 + index % 4 * 0x11);
    const uint32_t scale_and_minimum = multiply_add_halves(widen(steps, 0, 0), header.words[0], 0);
    run.scales = twice_first(scale_and_minimum);
    run.minimum = twice_second(scale_and_minimum);
    return run;
  }
};

template <>
struct Blocks<Format::kQ6K> {
  static constexpr uint32_t kZero = 32;

  FUNCTION Run read(const uint8_t* window, uint32_t skew, uint32_t index) {
    Run run;
    uint32_t high[8];
    load_words(window, skew + index / 4 * 64 + index % 2 * 32, run.bytes);
    load_words(window, skew + 128 + index / 4 * 32, high);
    UNROLL for (uint32_t at = 0; at < 8; ++at) {
      // A rotation, since some of the four pairs of bits have to move up and some down.
      const uint32_t top_bits = shift_pair(high[at], high[at], (index % 4 * 2 + 28) % 32) & 0x30303030U;
      run.bytes[at] = (run.bytes[at] >> (index & 2) * 2 & kLowNibbles) | top_bits;
    }
    const uint32_t steps = widen(load_pair(window, skew + 192 + 2 * index) ^ kSignsOfBytes, 0, 128);
    run.scales = multiply_add_halves(steps, twice_first(load_pair(window, skew + 208)), 0);
    run.minimum = 0;
    return run;
  }
};

template <>
struct Blocks<Format::kQ5_0> {
  static constexpr uint32_t kZero = 16;

  FUNCTION Run read(const uint8_t* window, uint32_t skew, uint32_t index) {
    const uint32_t block = skew + 22 * index;
    uint32_t words[5];
    load_words(window, block + 2, words);
    Run run;
    UNROLL for (uint32_t at = 0; at < 8; ++at) {
      // The product spreads four bits over four bytes.
      const uint32_t top_bits = (words[0] >> 4 * at & 0xf) * 0x02040810U & 0x10101010U;
      run.bytes[at] = (words[1 + at % 4] >> (at / 4 * 4) & kLowNibbles) | top_bits;
    }
    run.scales = twice_first(load_pair(window, block));
    run.minimum = 0;
    return run;
  }
};

template <>
struct Blocks<Format::kQ8_0> {
  static constexpr uint32_t kZero = 128;

  FUNCTION Run read(const uint8_t* window, uint32_t skew, uint32_t index) {
    const uint32_t block = skew + 34 * index;
    Run run;
    load_words(window, block + 2, run.bytes);
    UNROLL for (uint32_t& word : run.bytes) word ^= kSignsOfBytes;
    run.scales = twice_first(load_pair(window, block));
    run.minimum = 0;
    return run;
  }
};

FUNCTION void unpack(const Run& run, uint32_t zero, uint32_t (&halves)[kRunColumns / 2]) {
  UNROLL for (uint32_t at = 0; at < kRunColumns / 2; ++at) {
    const uint32_t scale = at < kRunColumns / 4 ? twice_first(run.scales) : twice_second(run.scales);
    halves[at] =
        multiply_add_halves(widen(run.bytes[at / 2], at % 2, zero), scale, run.minimum ^ kSignsOfHalves);
  }
}
