function ascending(values: readonly number[]): number[] {
  return values.toSorted((first, second) => first - second);
}

/** The value below which `fraction` of the values lie, interpolated between neighbours. */
export function quantile(values: readonly number[], fraction: number): number {
  const sorted = ascending(values);
  const position = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(position)];
  const above = sorted[Math.ceil(position)];
  if (below === undefined || above === undefined) throw new Error('There are no measurements to summarise.');
  return below + (above - below) * (position % 1);
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

/** How many values may be dropped from each end, so that the rest span the true median 95% of the time. */
function droppable(count: number): number {
  // The number of values below the true median is binomial. Logarithms keep 2^-count from vanishing.
  let logProbability = -count * Math.LN2;
  let tail = 0;
  for (let below = 0; ; below++) {
    tail += Math.exp(logProbability);
    if (tail > 0.025) return below - 1;
    logProbability += Math.log((count - below) / (below + 1));
  }
}

/**
 * The median of peer / ours over times taken in interleaved pairs, with its 95% interval. The interval
 * comes from ranks, so it assumes nothing of the noise but that pairs are independent. It needs six pairs.
 */
export function pairedRatio(
  ours: readonly number[],
  peer: readonly number[],
): { speedup: number; interval: [low: number, high: number] } {
  if (ours.length !== peer.length) throw new Error('Paired measurements must be equal in number.');
  const ratios = ascending(ours.map((time, index) => (peer[index] ?? NaN) / time));
  const dropped = droppable(ratios.length);
  const low = ratios[dropped];
  const high = ratios[ratios.length - 1 - dropped];
  if (low === undefined || high === undefined) throw new Error('A 95% interval needs at least six pairs.');
  return { speedup: median(ratios), interval: [low, high] };
}

/** A row's figures, from times that were taken in pairs. */
export function paired(
  ours: number[],
  peer: number[],
): { ours: number; peer: number } & ReturnType<typeof pairedRatio> {
  return { ours: median(ours), peer: median(peer), ...pairedRatio(ours, peer) };
}
