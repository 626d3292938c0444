// One read of a slice gives its best token and its softmax, and the slices' summaries add up to the row's.

// A depth in bits. Its limit keeps weights and their reciprocals normal, and 0 * inf out of every sum.
FUNCTION float bits_below(float depth, float rate) { return lesser(depth * rate, 120.0F); }

FUNCTION float weight_at(float depth, float rate) { return power_of_two(-bits_below(depth, rate)); }

FUNCTION uint64_t as_integer(float weight) {
  return static_cast<uint64_t>(weight * static_cast<float>(static_cast<uint64_t>(1) << kWeightBits));
}

FUNCTION Extremes no_extremes() {
  const Extremes none = {minus_infinity(), 0xffffffffU, minus_infinity(), kLargest};
  return none;
}

// Of equal logits, the first wins.
FUNCTION Extremes combine(Extremes left, Extremes right) {
  const bool left_wins = left.best > right.best || (left.best == right.best && left.token < right.token);
  const Extremes both = {left_wins ? left.best : right.best, left_wins ? left.token : right.token,
                         greater(lesser(left.best, right.best), greater(left.second, right.second)),
                         lesser(left.lowest, right.lowest)};
  return both;
}

FUNCTION Sums combine(Sums left, Sums right) {
  left.mass += right.mass;
  left.weighted_depth += right.weighted_depth;
  left.draw_mass += right.draw_mass;
  left.depths += right.depths;
  left.squares += right.squares;
  left.count += right.count;
  left.nan_count += right.nan_count;
  return left;
}

// Where depths are taken from: finite even if no logit is.
FUNCTION float surface_of(Extremes extremes) { return greater(extremes.best, -kLargest); }

struct Rates {
  float measure;
  float draw;
};

// The same sums, with depths taken from a surface that is `rise` higher.
FUNCTION Sums deepen(Sums sums, float rise, Rates rates) {
  const float bits = bits_below(rise, rates.measure);
  const float factor = power_of_two(-bits);
  sums.weighted_depth = fused(bits, sums.mass, sums.weighted_depth) * factor;
  sums.mass *= factor;
  sums.draw_mass *= weight_at(rise, rates.draw);
  if (sums.count == 0) return sums;
  const float added = static_cast<float>(sums.count) * rise;
  sums.squares += rise * (2 * sums.depths + added);
  sums.depths += added;
  return sums;
}

// Tokens that have no chance, in rising order.
struct Bans {
  DEVICE const uint32_t* tokens;
  uint32_t count;
};

// What a scan measures besides the best token and the softmax.
struct Extras {
  bool lowest;
  bool moments;
  bool draw_mass;
  Bans bans;
  // 0 for none.
  float logit_cap;
};

template <uint32_t kSize>
FUNCTION void add_run(THREAD const Run<kSize>& run, Rates rates, Extras extras, THREAD Extremes& own,
                      THREAD Sums& sums) {
  const float surface = surface_of(own);
  UNROLL for (const float logit : run.logits) {
    const float bits = bits_below(surface - logit, rates.measure);
    const float weight = power_of_two(-bits);
    sums.mass += weight;
    sums.weighted_depth = fused(weight, bits, sums.weighted_depth);
    if (extras.lowest && logit >= -kLargest) own.lowest = lesser(own.lowest, logit);
  }
  if (extras.draw_mass) {
    UNROLL for (const float logit : run.logits) sums.draw_mass += weight_at(surface - logit, rates.draw);
  } else {
    sums.draw_mass = sums.mass;
  }
  if (!extras.moments) return;
  UNROLL for (const float logit : run.logits) {
    const float depth = logit >= -kLargest ? surface - logit : 0.0F;
    sums.depths += depth;
    sums.squares = fused(depth, depth, sums.squares);
    sums.count += logit >= -kLargest ? 1 : 0;
  }
}

template <uint32_t kSize>
FUNCTION Summary summarize(THREAD const Call& call, DEVICE const float* row, Slice slice, Rates rates,
                           Extras extras) {
  Extremes own = no_extremes();
  Sums sums = {};
  // Only this run is searched for the best token, at the end. Until then own.token is where it begins.
  Run<kSize> best_run = {};
  ROLLED for (uint32_t first = first_of(call, slice, kSize); first < slice.end;
              first += kSize * call.threads) {
    Run<kSize> run = load_run<kSize>(row, first, slice.end);
    sums.nan_count += sanitize_run(run);
    if (extras.logit_cap > 0) {
      UNROLL for (THREAD float& logit : run.logits) logit = soft_cap(logit, extras.logit_cap);
    }
    ROLLED for (uint32_t ban = 0; ban < extras.bans.count; ++ban) {
      const uint32_t offset = extras.bans.tokens[ban] - first;
      if (offset >= kSize * kLanes) continue;
      UNROLL for (uint32_t place = 0; place < kSize; ++place) {
        if (place * kLanes == offset) run.logits[place] = minus_infinity();
      }
    }
    const float peak = peak_of(run);
    own.second = greater(own.second, lesser(peak, own.best));
    const float old_surface = surface_of(own);
    if (peak > own.best) {
      own.best = peak;
      own.token = first;
      best_run = run;
    }
    sums = deepen(sums, surface_of(own) - old_surface, rates);
    add_run(run, rates, extras, own, sums);
  }
  bool is_found = own.best < -kLargest;
  UNROLL for (const float logit : best_run.logits) {
    const bool is_best = !is_found && logit == own.best;
    is_found = is_found || is_best;
    if (!is_found) own.token += kLanes;
    if (!is_best) own.second = greater(own.second, lesser(logit, own.best));
  }
  const Extremes all = across_group(call, own);
  const Summary summary = {all, across_group(call, deepen(sums, surface_of(all) - surface_of(own), rates))};
  return summary;
}

// The first set of lanes calls this, and no other.
FUNCTION Summary merge(THREAD const Call& call, DEVICE const Summary* summaries, uint32_t count,
                       Rates rates) {
  Extremes all = no_extremes();
  ROLLED for (uint32_t slice = call.index; slice < count; slice += kLanes) {
    const Extremes part = summaries[slice].extremes;
    all = combine(all, part);
  }
  all = across_lanes(all, kLanes);
  Sums sums = {};
  ROLLED for (uint32_t slice = call.index; slice < count; slice += kLanes) {
    const Summary part = summaries[slice];
    sums = combine(sums, deepen(part.sums, surface_of(all) - surface_of(part.extremes), rates));
  }
  const Summary summary = {all, across_lanes(sums, kLanes)};
  return summary;
}
