// One task of a decode step: where its memory is, and what its plan makes of a token.

struct Task {
  Plan plan;
  DEVICE const float* unpatched;
  DEVICE float* patched;
  // Whichever of those two the stages see.
  DEVICE const float* logits;
  DEVICE Workspace* workspace;
  DEVICE Undecided* undecided;
  DEVICE Listed* list;
};

FUNCTION Task task_of(THREAD const Call& call) {
  Task task;
  task.plan = reinterpret_cast<DEVICE const Plan*>(call.plans)[call.parameters.first_task + call.row];
  DEVICE uint8_t* scratch = call.scratch + static_cast<uint64_t>(call.row) * call.parameters.scratch_stride;
  task.workspace = reinterpret_cast<DEVICE Workspace*>(scratch);
  task.undecided = reinterpret_cast<DEVICE Undecided*>(task.workspace + 1);
  task.unpatched = call.logits + task.plan.row;
  task.patched = reinterpret_cast<DEVICE float*>(task.undecided + task.plan.size);
  task.logits = task.unpatched;
  if (task.plan.patch.layer_count > 0) task.logits = task.patched;
  task.list =
      reinterpret_cast<DEVICE Listed*>(call.results + call.parameters.lists_offset) + task.plan.first_listed;
  return task;
}

FUNCTION Listed listed_of(THREAD const Task& task, uint32_t token, float logit) {
  const Listed listed = {token, logit,
                         task.plan.patch.layer_count > 0 ? sanitize(task.unpatched[token]) : logit, 0};
  return listed;
}

// The count goes on past the list's capacity, which tells the host that the list is not whole.
FUNCTION void add_to_list(THREAD const Task& task, uint32_t token, float logit) {
  const uint32_t place = ATOMIC_ADD(&task.workspace->listed_count, 1U);
  if (place < task.plan.list_capacity) task.list[place] = listed_of(task, token, logit);
}

// What follows from the scan.
struct Overview {
  // The best token's place in the race, if it is sure to be left.
  uint64_t leader;
  Status status;
  uint32_t nan_count;
  uint32_t token;
  float best;
  float mass;
  float entry_depth;
  // The depth that a cut starts from: the mean for typical sampling, and otherwise 0.
  float centre;
  float bins_per_depth;
};

FUNCTION Overview overview_from(THREAD const Plan& plan, Summary row) {
  Overview view = {
      kNobody, Status::kDone, row.sums.nan_count, row.extremes.token, row.extremes.best, row.sums.mass, 0, 0,
      0};
  if (view.best < -kLargest) view.status = Status::kEmpty;
  if (view.status == Status::kEmpty || plan.ending == Ending::kBest) return view;

  const float spread = view.best - row.extremes.lowest;
  if (spread > kLargest) view.status = Status::kOutOfRange;
  float depth = fused(plan.per_log_mass, logarithm(view.mass), plan.base_depth);
  if (plan.per_deviation != 0 && spread > 0) {
    if (spread < 1e-12F || spread > 1e12F) view.status = Status::kOutOfRange;
    const float count = static_cast<float>(row.sums.count);
    const float mean = row.sums.depths / count;
    depth = fused(plan.per_deviation,
                  square_root(greater(fused(-mean, mean, row.sums.squares / count), 0.0F)), depth);
  }
  view.entry_depth = lesser(depth, plan.entry_depth);

  // The bins span the tokens that weigh anything. Any span would be right, and a tight one is quick.
  const float reach = plan.cut == Cut::kCount ? 1024.0F : static_cast<float>(kWeightBits) / plan.cut_rate;
  view.bins_per_depth = static_cast<float>(kBins) / greater(lesser(spread, reach), 1e-30F);
  if (plan.cut == Cut::kTypical) {
    view.centre = row.sums.weighted_depth / view.mass / plan.scan_rate;
  } else if (plan.ending == Ending::kDraw) {
    view.leader = race(kNobody, plan.noise_key, view.token, 1.0F);
  }
  return view;
}

// Every group works this out for itself, which is quicker than a launch to do it once.
FUNCTION Overview overview_of(THREAD const Call& call, THREAD const Task& task) {
  Overview view = {};
  if (call.index < kLanes) {
    const Rates rates = {task.plan.scan_rate, 0};
    view = overview_from(
        task.plan, merge(call, &task.workspace->summaries[0], slice_count(call, task.plan.size), rates));
  }
  return broadcast(call, call.index == 0, view);
}

// No floor drops the best token.
FUNCTION bool is_within(THREAD const Overview& view, uint32_t token, float logit, float depth) {
  return view.best - logit <= depth || token == view.token;
}

FUNCTION float distance_of(THREAD const Overview& view, float logit) {
  return magnitude((view.best - logit) - view.centre);
}

// A token in an earlier bin always has a greater key.
FUNCTION uint32_t bin_of(THREAD const Overview& view, float logit) {
  return static_cast<uint32_t>(
      lesser(distance_of(view, logit) * view.bins_per_depth, static_cast<float>(kBins - 1)));
}

// A cut keeps the tokens with the greatest keys. No two are equal: a tie goes to the lower id.
FUNCTION uint64_t key_of(THREAD const Plan& plan, THREAD const Overview& view, uint32_t token, float logit) {
  const uint32_t sign = 0x80000000U;
  const uint32_t bits = bits_of(logit);
  uint32_t high = bits < sign ? sign + bits : sign - (bits - sign);
  uint32_t low = sign - 1 - token;
  if (plan.cut == Cut::kTypical) {
    high = ~bits_of(distance_of(view, logit));
    if (view.best - logit < view.centre) low += sign;
  }
  return static_cast<uint64_t>(high) << 32 | low;
}

FUNCTION uint64_t cut_weight(THREAD const Plan& plan, THREAD const Overview& view, float logit) {
  return plan.cut == Cut::kCount ? 1 : as_integer(weight_at(view.best - logit, plan.cut_rate));
}

FUNCTION Totals combine(Totals left, Totals right) {
  const Totals both = {left.mass + right.mass, left.weighted_depth + right.weighted_depth,
                       left.count + right.count, least(left.leader, right.leader)};
  return both;
}

FUNCTION void add_to_totals(THREAD Totals& totals, float depth, float rate) {
  const float weight = weight_at(depth, rate);
  totals.mass += as_integer(weight);
  totals.weighted_depth += as_integer(weight * bits_below(depth, rate));
  totals.count += 1;
}
