import type { Network } from '../../addon/constraint.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { rule, type Expression, type Rule } from './expression.ts';

const SKIP = -1;
const CALL = -2;
const RETURN = -3;

const MOST_EDGES = 500_000;

interface Edge {
  from: number;
  low: number;
  high: number;
  to: number;
}

/** Compiles a grammar for the native parser. A rule that has a `refusal` must match some text. */
export function networkOf(root: Expression, replaced = new Set<Rule>()): Network {
  const { edges, nodeCount, starts } = new Builder(root, replaced);
  const live = liveNodes(edges, nodeCount);
  const dead = [...starts].flatMap(([each, start]) => (each.otherwise && !live[start] ? [each] : []));
  if (dead.length > 0 && replaced.size === 0) return networkOf(root, new Set(dead));
  for (const [{ refusal }, start] of starts) {
    if (refusal && !live[start]) throw new RequestError('invalid', refusal);
  }
  const kept = edges.filter((edge) => leadsOn(edge, live));
  return {
    nodeCount,
    edges: Int32Array.from(kept.flatMap(({ from, low, high, to }) => [from, low, high, to])),
  };
}

/** A rule starts at one node and ends at the next. */
class Builder {
  readonly edges: Edge[] = [];
  nodeCount = 0;
  readonly starts = new Map<Rule, number>();

  constructor(root: Expression, replaced: Set<Rule>) {
    this.#startOf(rule(() => root));
    // The map grows as it is read, so however deeply rules nest, the stack does not.
    for (const [called, start] of this.starts) {
      const body = (replaced.has(called) ? called.otherwise : undefined) ?? called.body;
      this.#connect(body(), start, start + 1);
      this.#add(start + 1, RETURN, start, start + 1);
    }
  }

  #connect(expression: Expression, from: number, to: number): void {
    switch (expression.type) {
      case 'symbol':
        for (const [low, high] of expression.ranges) this.#add(from, low, high, to);
        break;
      case 'choice':
        for (const option of expression.options) this.#connect(option, from, to);
        break;
      case 'sequence':
        this.#chain(expression.items, expression.items.length, from, to);
        break;
      case 'repeat':
        this.#repeat(expression, from, to);
        break;
      case 'rule': {
        const start = this.#startOf(expression);
        // A rule that ends by calling itself is a loop, which the parser follows in constant time.
        if (to === start + 1) this.#skip(from, start);
        else this.#add(from, CALL, start, to);
        break;
      }
      case 'automaton': {
        const first = this.#nodes(expression.states.length);
        this.#skip(from, first);
        expression.states.forEach(({ accepts, edges }, index) => {
          if (accepts) this.#skip(first + index, to);
          for (const edge of edges) this.#connect(edge.label, first + index, first + edge.to);
        });
      }
    }
  }

  /** The items in order, of which all but the first `required` may be left off. */
  #chain(items: Expression[], required: number, from: number, to: number): void {
    if (items.length === 0) this.#skip(from, to);
    let at = from;
    items.forEach((item, index) => {
      const next = index === items.length - 1 ? to : this.#nodes(1);
      if (index >= required) this.#skip(at, to);
      this.#connect(item, at, next);
      at = next;
    });
  }

  #repeat({ item, min, max }: Extract<Expression, { type: 'repeat' }>, from: number, to: number): void {
    const endless = max === Infinity;
    const end = endless ? this.#nodes(1) : to;
    this.#chain(new Array<Expression>(endless ? min : max).fill(item), min, from, end);
    if (!endless) return;
    this.#connect(item, end, end);
    this.#skip(end, to);
  }

  #startOf(called: Rule): number {
    const start = this.starts.get(called) ?? this.#nodes(2);
    this.starts.set(called, start);
    return start;
  }

  #nodes(count: number): number {
    this.nodeCount += count;
    this.#checkSize();
    return this.nodeCount - count;
  }

  #skip(from: number, to: number): void {
    this.#add(from, SKIP, 0, to);
  }

  #add(from: number, low: number, high: number, to: number): void {
    this.edges.push({ from, low, high, to });
    this.#checkSize();
  }

  #checkSize(): void {
    if (Math.max(this.edges.length, this.nodeCount) <= MOST_EDGES) return;
    const most = MOST_EDGES.toLocaleString('en-US');
    throw new RequestError(
      'invalid',
      `The reply's grammar compiles to more than ${most} steps. Make it simpler.`,
    );
  }
}

function leadsOn({ low, high, to }: Edge, live: Uint8Array): boolean {
  return low === RETURN || (live[to] === 1 && (low !== CALL || live[high] === 1));
}

/** The nodes from which their rule can end. Without the others, no reply can write itself into a corner. */
function liveNodes(edges: Edge[], nodeCount: number): Uint8Array {
  const live = new Uint8Array(nodeCount);
  const into = Map.groupBy(edges, ({ to }) => to);
  const calls = Map.groupBy(edges, ({ low, high }) => (low === CALL ? high : -1));
  const pending = edges.filter(({ low }) => low === RETURN);
  for (const edge of pending) {
    if (live[edge.from] || !leadsOn(edge, live)) continue;
    live[edge.from] = 1;
    for (const waiting of into.get(edge.from) ?? []) pending.push(waiting);
    for (const waiting of calls.get(edge.from) ?? []) pending.push(waiting);
  }
  return live;
}
