import { automaton, SILENT, symbol, type Expression } from './expression.ts';
import { complement, union } from './ranges.ts';

interface Prefix {
  index: number;
  longer: Map<number, Prefix>;
  isMarker: boolean;
  /** Where each byte leads, if not back to the empty prefix. */
  moves: Map<number, Prefix>;
}

/** Anything that holds none of the markers. Its states are their prefixes, as in the Aho-Corasick search. */
export function freeText(markers: readonly string[]): Expression {
  const prefixes: Prefix[] = [];
  const create = (): Prefix => {
    const prefix = { index: prefixes.length, longer: new Map(), isMarker: false, moves: new Map() };
    prefixes.push(prefix);
    return prefix;
  };
  const root = create();
  for (const marker of markers) {
    let prefix = root;
    for (const byte of Buffer.from(marker)) {
      const longer = prefix.longer.get(byte) ?? create();
      prefix.longer.set(byte, longer);
      prefix = longer;
    }
    prefix.isMarker = true;
  }

  // Each prefix with the longest one that it ends in, shortest first.
  const pending: [Prefix, Prefix][] = [[root, root]];
  for (const [prefix, suffix] of pending) {
    for (const [byte, longer] of prefix.longer) pending.push([longer, suffix.moves.get(byte) ?? root]);
    prefix.isMarker ||= suffix.isMarker;
    prefix.moves = new Map([...suffix.moves, ...prefix.longer]);
  }
  return automaton(
    prefixes.map(({ index, moves, isMarker }) => {
      const others = complement(union([...moves.keys()].map((byte) => [byte, byte])), 0xff);
      const edges = [
        ...[...moves].map(([byte, next]) => ({ label: symbol([[byte, byte]]), to: next.index })),
        { label: symbol(others), to: root.index },
        { label: symbol([[SILENT, SILENT]]), to: index },
      ];
      return { accepts: !isMarker, edges: isMarker ? [] : edges };
    }),
  );
}
