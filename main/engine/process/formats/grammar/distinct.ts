import { automaton, rule, sequence, type AutomatonState, type Expression } from './expression.ts';

/** It takes a state for each set of options that can have been written. Eleven in any number need this many. */
const MOST_EDGES = 12_000;

interface Selection {
  comma: Expression;
  /** How many different options there must be, and may be. */
  min: number;
  max: number;
  /** Whether an option may come again, without being counted again. */
  repeats?: boolean;
}

/** A list of different options, in any order. Undefined if there are too many ways to choose them. */
export function distinct(
  options: Expression[],
  { comma, min, max, repeats }: Selection,
): Expression | undefined {
  const labels = options.map((option) => {
    const first = rule(() => option);
    return { first, later: rule(() => sequence([comma, first])) };
  });
  const sets: number[][] = [[]];
  const numbers = new Map<string, number>();
  const numberOf = (chosen: number[]): number => {
    // Once the list is full, what is in it no longer matters.
    const key = chosen.length === max ? 'full' : chosen.toSorted().join();
    const number = numbers.get(key) ?? sets.push(chosen) - 1;
    numbers.set(key, number);
    return number;
  };

  const states: AutomatonState<Expression>[] = [];
  let edgeCount = 0;
  // The list grows as it is read.
  for (const chosen of sets) {
    const edges = (chosen.length < max ? labels : []).flatMap(({ first, later }, option) => {
      if (chosen.includes(option)) return repeats ? [{ label: later, to: states.length }] : [];
      return [{ label: chosen.length > 0 ? later : first, to: numberOf([...chosen, option]) }];
    });
    if ((edgeCount += edges.length) > MOST_EDGES) return undefined;
    states.push({ accepts: chosen.length >= min, edges });
  }
  return automaton(states);
}
