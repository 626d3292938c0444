import { distinct } from '../grammar/distinct.ts';
import { automaton, EMPTY, IMPOSSIBLE, repeat, sequence, type Expression } from '../grammar/expression.ts';
import { countsOf, type Branch, type Keywords, type Schema } from './keywords.ts';
import type { Scope } from './notation.ts';

export function arrayOf({ document, notation, value, values }: Scope, branch: Branch): Expression {
  const shapes = branch.map(shapeOf);
  const leading = Math.max(0, ...shapes.map(({ first }) => first.length));
  const counts = countsOf(branch, 'Items');
  const { min } = counts;
  // A tuple that says nothing of further items is taken to have none.
  const isTuple = leading > 0 && shapes.every(({ rest }) => rest === undefined);
  const max = isTuple ? Math.min(counts.max, Math.max(leading, min)) : counts.max;
  if (min > max) return IMPOSSIBLE;

  const { open, comma, close } = notation.array;
  const unique = max > 1 ? branch.filter(({ uniqueItems }) => uniqueItems) : [];
  const options = unique.length > 0 && leading === 0 && values(shapes.map(({ rest }) => rest ?? true));
  const selection = options && distinct(options, { comma, min, max });
  if (selection) return sequence([open, selection, close]);
  document.report(unique, ['uniqueItems']);

  const itemAt = (index: number): Expression =>
    sequence([
      index > 0 ? comma : EMPTY,
      value(shapes.map(({ first, rest }) => first[index] ?? rest ?? true)),
    ]);
  // One state for each item that is unlike the rest, of which the first is one: it has no comma.
  const unlike = Math.min(Math.max(leading, 1), max);
  const states = Array.from({ length: unlike }, (_, index) => ({
    accepts: index >= min,
    edges: [{ label: itemAt(index), to: index + 1 }],
  }));
  const others = repeat(itemAt(unlike), Math.max(0, min - unlike), max - unlike);
  const ending = [
    { accepts: false, edges: [{ label: others, to: unlike + 1 }] },
    { accepts: true, edges: [] },
  ];
  return sequence([open, automaton([...states, ...ending]), close]);
}

/** Before 2020-12, a tuple was a list in `items`. */
function shapeOf({ prefixItems = [], items, additionalItems }: Keywords): { first: Schema[]; rest?: Schema } {
  return Array.isArray(items) ? { first: items, rest: additionalItems } : { first: prefixItems, rest: items };
}
