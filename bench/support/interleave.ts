/** Measurements by arm. Entries at one index were taken together. */
export type Times<Value = number> = Map<string, Value[]>;

/** In milliseconds. */
export function timed(work: () => unknown): number {
  const started = performance.now();
  work();
  return performance.now() - started;
}

/** Takes the measurements in turn, round after round, and rotates which goes first. */
export async function interleave<Value = number>(
  measurements: [string, (round: number) => Promise<Value>][],
  rounds: number,
): Promise<Times<Value>> {
  const times: Times<Value> = new Map(measurements.map(([name]) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const first = round % measurements.length;
    const rotated = [...measurements.slice(first), ...measurements.slice(0, first)];
    // Reversing every other cycle gives each arm every predecessor equally often.
    if (Math.floor(round / measurements.length) % 2 === 1) rotated.reverse();
    for (const [name, measure] of rotated) times.get(name)?.push(await measure(round));
  }
  return times;
}
