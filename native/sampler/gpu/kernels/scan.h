// The first pass of a decode step: patch each slice, and summarise it.

// logit * factor + shift. It carries each rounding error along, to give the float that doubles would,
// ties apart.
FUNCTION float changed(float logit, Change change) {
  if (change.bans != 0) return minus_infinity();
  const Precise factor = logit > 0 ? change.positive_factor : change.negative_factor;
  // Spelt as an fma so that no compiler fuses it into the sum.
  const float product = fused(logit, factor.high, 0.0F);
  const float sum = product + change.shift.high;
  if (!(magnitude(sum) < kLargest)) return sum > 0 ? lesser(sum, kLargest) : -kLargest;
  const float shifted = sum - product;
  const float sum_error = (product - (sum - shifted)) + (change.shift.high - shifted);
  const float product_error = fused(logit, factor.low, fused(logit, factor.high, -product));
  return sum + (sum_error + (product_error + change.shift.low));
}

// A run's tokens have the same bit in successive words. A NaN stays, since those of the whole row are
// counted.
FUNCTION void mask_run(THREAD Run<kRun>& run, DEVICE const uint32_t* allowed, uint32_t first, uint32_t end) {
  static_assert(kLanes == 32, "a word of a mask has a bit for each lane");
  UNROLL for (uint32_t place = 0; place < kRun; ++place) {
    const uint32_t word = place * kLanes < end - first ? allowed[first / kLanes + place] : 0;
    const bool is_allowed = (word >> (first % kLanes) & 1U) != 0;
    if (!is_allowed && !is_nan(run.logits[place])) run.logits[place] = minus_infinity();
  }
}

// The model's row is read-only, so the changes go into a copy.
FUNCTION void patch_slice(THREAD const Call& call, THREAD const Task& task, Slice slice) {
  DEVICE const uint32_t* masks =
      reinterpret_cast<DEVICE const uint32_t*>(call.plans + call.parameters.masks_offset);
  const uint32_t mask = task.plan.patch.first_mask_word;
  ROLLED for (uint32_t first = first_of(call, slice, kRun); first < slice.end; first += kRun * call.threads) {
    Run<kRun> run = load_run<kRun>(task.unpatched, first, slice.end);
    if (mask != kNoMask) mask_run(run, masks + mask, first, slice.end);
    UNROLL for (uint32_t place = 0; place < kRun; ++place) {
      const uint32_t token = first + place * kLanes;
      if (token < slice.end) task.patched[token] = run.logits[place];
    }
  }
  device_barrier();
  DEVICE const Change* changes =
      reinterpret_cast<DEVICE const Change*>(call.plans + call.parameters.changes_offset) +
      task.plan.patch.first_change;
  ROLLED for (uint32_t layer = 0; layer < task.plan.patch.layer_count; ++layer) {
    ROLLED for (uint32_t place = call.index; place < task.plan.patch.change_count; place += call.threads) {
      const Change change = changes[place];
      if (change.layer != layer || change.token < slice.begin || change.token >= slice.end) continue;
      const float logit = sanitize(task.patched[change.token]);
      if (logit >= -kLargest) task.patched[change.token] = changed(logit, change);
    }
    device_barrier();
  }
}

FUNCTION void clear_counters(THREAD const Call& call, THREAD const Task& task) {
  if (call.index == 0) {
    ATOMIC_CLEAR(&task.workspace->undecided_count);
    ATOMIC_CLEAR(&task.workspace->listed_count);
  }
  if (task.plan.cut == Cut::kNone) return;
  ROLLED for (uint32_t word = call.index; word < 2 * kBins; word += call.threads) {
    ATOMIC_CLEAR(&task.workspace->bins[word]);
  }
}

FUNCTION void run_scan_rows(THREAD const Call& call) {
  const Task task = task_of(call);
  const Slice slice = slice_at(call, call.column, task.plan.size);
  if (slice.begin >= slice.end) return;
  if (call.column == 0) clear_counters(call, task);
  if (task.plan.patch.layer_count > 0) patch_slice(call, task, slice);
  const Rates rates = {task.plan.scan_rate, 0};
  const Extras extras = {true, task.plan.per_deviation != 0, false, {nullptr, 0}, 0};
  const Summary summary = summarize<kRun>(call, task.logits, slice, rates, extras);
  if (call.index == 0) task.workspace->summaries[call.column] = summary;
}
