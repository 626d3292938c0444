// A canvas step reads each logit once. The slices' masses then show which one slice to read again for the
// draw, and their best logits which few to read again for the nucleus.

// kDeepest of sampler/row.h, in bits.
CONSTANT float kDeepestBits = 115.4156F;
CONSTANT float kLogOfTwo = 0.69314718F;

FUNCTION CanvasPlan canvas_plan_of(THREAD const Call& call) {
  return reinterpret_cast<DEVICE const CanvasPlan*>(call.plans)[call.parameters.first_task + call.row];
}

FUNCTION DEVICE Summary* canvas_summaries_of(THREAD const Call& call) {
  return reinterpret_cast<DEVICE Summary*>(call.scratch + call.row * call.parameters.scratch_stride);
}

FUNCTION uint32_t bans_below(Bans bans, uint32_t token) {
  uint32_t low = 0;
  ROLLED for (uint32_t high = bans.count; low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (bans.tokens[middle] < token) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Most slices have none, and pay nothing more for those of the others.
FUNCTION Bans bans_in(THREAD const Call& call, Slice slice) {
  const Bans all = {reinterpret_cast<DEVICE const uint32_t*>(call.plans + call.parameters.changes_offset),
                    call.parameters.ban_count};
  const uint32_t first = bans_below(all, slice.begin);
  const Bans own = {all.tokens + first, bans_below(all, slice.end) - first};
  return own;
}

FUNCTION bool is_banned(Bans bans, uint32_t token) {
  return bans_below(bans, token + 1) > bans_below(bans, token);
}

// A logit as the scan saw it, bans apart.
FUNCTION float capped(float logit, float cap) {
  return cap > 0 ? soft_cap(sanitize(logit), cap) : sanitize(logit);
}

FUNCTION void run_scan_canvas(THREAD const Call& call) {
  const CanvasPlan plan = canvas_plan_of(call);
  const Slice slice = slice_at(call, call.column, plan.size);
  if (slice.begin >= slice.end) return;
  const Rates rates = {call.parameters.measure_rate, call.parameters.draw_rate};
  const Extras extras = {false, false, rates.draw != rates.measure && rates.draw > 0, bans_in(call, slice),
                         call.parameters.logit_cap};
  const Summary summary = summarize<kCanvasRun>(call, call.logits + plan.row, slice, rates, extras);
  if (call.index == 0) canvas_summaries_of(call)[call.column] = summary;
}

// For tokens whose best lies at `depth`: at least 1 if any can be drawn, and otherwise 0.
FUNCTION uint64_t drawn_weight(float mass, float depth, float rate) {
  return depth * rate > kDeepestBits ? 0 : most<uint64_t>(as_integer(mass * weight_at(depth, rate)), 1);
}

struct SliceWeights {
  DEVICE const Summary* summaries;
  float best;
  float rate;

  METHOD uint64_t at(uint32_t slice) const {
    return drawn_weight(summaries[slice].sums.draw_mass, best - summaries[slice].extremes.best, rate);
  }
};

struct TokenWeights {
  DEVICE const float* row;
  uint32_t first;
  Bans bans;
  float cap;
  float best;
  float rate;

  METHOD uint64_t at(uint32_t place) const {
    const uint64_t weight = drawn_weight(1.0F, best - capped(row[first + place], cap), rate);
    return is_banned(bans, first + place) ? 0 : weight;
  }
};

FUNCTION uint32_t draw_in_order(THREAD const Call& call, CanvasPlan plan, float best) {
  const SliceWeights slices = {canvas_summaries_of(call), best, call.parameters.draw_rate};
  const Stretch stretch = accumulate(call, slices, slice_count(call, plan.size));
  const Crossing found = find_crossing(call, slices, stretch, share_of(stretch.total, plan.share) + 1);

  const Slice slice = slice_at(call, found.item, plan.size);
  const TokenWeights tokens = {call.logits + plan.row,    slice.begin, bans_in(call, slice),
                               call.parameters.logit_cap, best,        slices.rate};
  return slice.begin +
         find_crossing(call, tokens, accumulate(call, tokens, slice.end - slice.begin), found.remainder).item;
}

// Lists the tokens that reach the floor, in no order, and returns their number, or one above kMostLikely.
FUNCTION uint32_t list_likely(THREAD const Call& call, CanvasPlan plan, float best, float mass) {
  DEVICE Likely* list = reinterpret_cast<DEVICE Likely*>(call.results + call.parameters.lists_offset) +
                        (call.parameters.first_task + call.row) * kMostLikely;
  GROUP Atomic* count = &call.histogram->bins[0];
  if (call.index == 0) ATOMIC_CLEAR(count);
  group_barrier();

  const float rate = call.parameters.measure_rate;
  const float least_weight = call.parameters.likely_floor * mass;
  bool has_room = true;
  ROLLED for (uint32_t column = 0; has_room && column < slice_count(call, plan.size); ++column) {
    if (weight_at(best - canvas_summaries_of(call)[column].extremes.best, rate) < least_weight) continue;
    const Slice slice = slice_at(call, column, plan.size);
    ROLLED for (uint32_t first = first_of(call, slice, kRun); first < slice.end;
                first += kRun * call.threads) {
      Run<kRun> run = load_run<kRun>(call.logits + plan.row, first, slice.end);
      ROLLED for (uint32_t token = first; token < end_of_run(first, slice); token += kLanes) {
        const float weight = weight_at(best - capped(take(run), call.parameters.logit_cap), rate);
        if (weight < least_weight || is_banned(bans_in(call, slice), token)) continue;
        const uint32_t place = ATOMIC_ADD(count, 1U);
        const Likely likely = {token, weight / mass};
        has_room = place < kMostLikely;
        if (has_room) list[place] = likely;
      }
    }
  }
  group_barrier();
  return ATOMIC_LOAD(count);
}

FUNCTION void run_settle_canvas(THREAD const Call& call) {
  const CanvasPlan plan = canvas_plan_of(call);
  const Rates rates = {call.parameters.measure_rate, call.parameters.draw_rate};
  Summary row = {};
  if (call.index < kLanes) row = merge(call, canvas_summaries_of(call), slice_count(call, plan.size), rates);
  row = broadcast(call, call.index == 0, row);

  const float best = row.extremes.best;
  const uint32_t argmax = row.extremes.token;
  CanvasResult result = {argmax, argmax, row.sums.nan_count, Status::kEmpty, 0, 0, 0, 0, 0};
  if (best >= -kLargest) {
    // A rate of 0 stands for a greedy draw.
    if (rates.draw > 0) result.drawn = draw_in_order(call, plan, best);
    const float mass = row.sums.mass;
    result.status = Status::kDone;
    result.entropy = fused(kLogOfTwo, row.sums.weighted_depth / mass, logarithm(mass));
    result.confidence = 1 / mass;
    result.margin = (1 - weight_at(best - row.extremes.second, rates.measure)) / mass;
    const float drawn_logit = capped(call.logits[plan.row + result.drawn], call.parameters.logit_cap);
    result.drawn_probability = weight_at(best - drawn_logit, rates.measure) / mass;
    if (call.parameters.likely_floor > 0) result.likely_count = list_likely(call, plan, best, mass);
  }
  if (call.index == 0)
    reinterpret_cast<DEVICE CanvasResult*>(call.results)[call.parameters.first_task + call.row] = result;
}
