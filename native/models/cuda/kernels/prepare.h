// Gets a product's activations ready: one block converts each row, and one sorts the choices of experts.

struct alignas(kChunkBytes) Floats {
  float values[4];
};

// Lane t of each four takes runs 2t and 2t + 1 of a slab, in two turns. A chunk of activations holds a pair
// of columns for each of the four, and this is where such a pair lies in its slab.
FUNCTION uint32_t offset_in_slab(uint32_t column) {
  const uint32_t run = column / kRunColumns;
  return column % (2 * kRunColumns) / 2 * kChunkBytes + run / 2 * 4;
}

// The tanh form, with the tanh written as a logistic function.
FUNCTION float gelu(float x) { return x / (1 + expf(-1.5957691216F * x * (1 + 0.044715F * x * x))); }

// Four of a row's activations, short of a norm's divisor. Adds their share of that to `squares`.
FUNCTION Floats load_activations(const Preparation& job, uint32_t column, float& squares) {
  if (column >= job.inputs.columns) return {};
  const uint64_t at = static_cast<uint64_t>(block_x()) * job.stride + column;
  Floats found = *reinterpret_cast<const Floats*>(job.values + at);
  if (job.gates != nullptr) {
    const Floats gates = *reinterpret_cast<const Floats*>(job.gates + at);
    UNROLL for (uint32_t each = 0; each < 4; ++each) found.values[each] *= gelu(gates.values[each]);
  } else if (job.gains != nullptr) {
    const Floats gains = *reinterpret_cast<const Floats*>(job.gains + column);
    UNROLL for (uint32_t each = 0; each < 4; ++each) {
      squares += found.values[each] * found.values[each];
      found.values[each] *= gains.values[each];
    }
  }
  return found;
}

// Every thread gets the result. `slots` has room for a number from each warp.
template <typename Combine>
FUNCTION float combine_block(float value, float* slots, Combine combine) {
  UNROLL for (uint32_t mask = kLanes / 2; mask > 0; mask /= 2) value = combine(value, exchange(value, mask));
  if (thread_index() % kLanes == 0) slots[thread_index() / kLanes] = value;
  barrier();
  value = slots[0];
  UNROLL for (uint32_t warp = 1; warp < kPrepareThreads / kLanes; ++warp) value = combine(value, slots[warp]);
  return value;
}

KERNEL(prepare_inputs, kPrepareThreads, 4)(const Preparation job) {
  // Activations can exceed half precision, so each row's largest is brought to this.
  constexpr float kLargestHalf = 16384;
  const uint32_t columns = job.inputs.slabs() * kSlabColumns;
  // A row of zeros must not divide by zero.
  float largest = 1e-30F;
  float squares = 0;
  for (uint32_t column = 4 * thread_index(); column < columns; column += 4 * kPrepareThreads) {
    const Floats found = load_activations(job, column, squares);
    UNROLL for (const float value : found.values) largest = fmaxf(largest, fabsf(value));
  }
  auto* slots = reinterpret_cast<float*>(shared_memory());
  largest = combine_block(largest, slots, [](float left, float right) { return fmaxf(left, right); });
  float scale = largest / kLargestHalf;
  if (job.gains != nullptr) {
    squares = combine_block(squares, slots + kLanes, [](float left, float right) { return left + right; });
    scale /= sqrtf(squares / static_cast<float>(job.inputs.columns) + job.epsilon);
  }
  if (thread_index() == 0) job.inputs.scales[block_x()] = scale;

  const float factor = kLargestHalf / largest;
  uint8_t* row = job.inputs.halves + static_cast<uint64_t>(block_x()) * job.inputs.slabs() * kSlabInputBytes;
  for (uint32_t column = 4 * thread_index(); column < columns; column += 4 * kPrepareThreads) {
    const Floats found = load_activations(job, column, squares);
    uint8_t* slab = row + column / kSlabColumns * kSlabInputBytes;
    UNROLL for (uint32_t pair = 0; pair < 4; pair += 2) {
      *reinterpret_cast<uint32_t*>(slab + offset_in_slab(column % kSlabColumns + pair)) =
          halves_of(found.values[pair] * factor, found.values[pair + 1] * factor);
    }
  }
}

// Experts and their choices come in no set order, and need none: a token's sums do not depend on its
// neighbours.
KERNEL(sort_choices, kMostExperts, 1)(const Sorting job) {
  auto* counts = reinterpret_cast<uint32_t*>(shared_memory());
  uint32_t* cursors = counts + kMostExperts;
  // The choices and the groups that have been given their places.
  uint32_t* totals = cursors + kMostExperts;
  const uint32_t thread = thread_index();
  const auto expert_of = [&](uint32_t choice) {
    return job.chosen[choice / job.experts_used * job.stride + choice % job.experts_used];
  };
  counts[thread] = 0;
  if (thread < 2) totals[thread] = 0;
  for (uint32_t group = thread; group < job.group_count; group += kMostExperts) job.groups[group] = {};
  barrier();
  for (uint32_t choice = thread; choice < job.choices; choice += kMostExperts) {
    fetch_and_add(counts + expert_of(choice), 1);
  }
  barrier();
  if (thread < job.experts) {
    const uint32_t first = fetch_and_add(totals, counts[thread]);
    uint32_t group = fetch_and_add(totals + 1, (counts[thread] + job.group_size - 1) / job.group_size);
    cursors[thread] = first;
    for (uint32_t taken = 0; taken < counts[thread]; taken += job.group_size) {
      job.groups[group++] = {thread, first + taken, min(job.group_size, counts[thread] - taken)};
    }
  }
  barrier();
  for (uint32_t choice = thread; choice < job.choices; choice += kMostExperts) {
    job.order[fetch_and_add(cursors + expert_of(choice), 1)] = choice;
  }
}
