import { unfinishedLength } from './characters.ts';

interface TrieNode {
  next: Map<string, TrieNode>;
  endsPhrase: boolean;
}

/** Where the search stands after a token. Each `from` is the index of the token where something began. */
interface State {
  /** The phrases that have begun and may yet be completed, the earliest first. */
  begun: { from: number; node: TrieNode }[];
  unfinished: { from: number; bytes: Uint8Array } | null;
}

const START: State = { begun: [], unfinished: null };

/** Upper case comes first so that the two small sigmas meet. */
function fold(character: string): string {
  return character.toUpperCase().toLowerCase();
}

function trieOf(phrases: readonly string[]): TrieNode {
  const root: TrieNode = { next: new Map(), endsPhrase: false };
  for (const phrase of phrases) {
    let node = root;
    for (const letter of Array.from(phrase, fold).join('')) {
      const next = node.next.get(letter) ?? { next: new Map(), endsPhrase: false };
      node.next.set(letter, next);
      node = next;
    }
    node.endsPhrase = true;
  }
  return root;
}

/** Looks for phrases in a reply as it grows, in any letter case and however they are split into tokens. */
export class BannedPhrases {
  readonly #root: TrieNode;
  /** One for each token. */
  readonly #states: State[] = [];

  constructor(phrases: readonly string[]) {
    this.#root = trieOf(phrases);
  }

  /** How many tokens come before the first that may yet turn out to begin a phrase. */
  get clear(): number {
    const { begun, unfinished } = this.#states.at(-1) ?? START;
    return begun[0]?.from ?? unfinished?.from ?? this.#states.length;
  }

  /** Adds a token. If that completes a phrase, returns the index of the token where the phrase began. */
  push(piece: Uint8Array): number | undefined {
    const index = this.#states.length;
    const previous = this.#states.at(-1) ?? START;
    const bytes = Buffer.concat([previous.unfinished?.bytes ?? new Uint8Array(), piece]);
    const whole = bytes.length - unfinishedLength(bytes);
    let from = previous.unfinished?.from ?? index;
    let { begun } = previous;
    let found = Infinity;
    for (const character of bytes.toString('utf8', 0, whole)) {
      for (const letter of fold(character)) {
        begun = [...begun, { from, node: this.#root }].flatMap((start) => {
          const node = start.node.next.get(letter);
          return node ? [{ from: start.from, node }] : [];
        });
        found = Math.min(found, begun.find(({ node }) => node.endsPhrase)?.from ?? Infinity);
      }
      from = index;
    }
    this.#states.push({
      begun,
      unfinished: whole < bytes.length ? { from, bytes: bytes.subarray(whole) } : null,
    });
    return found < Infinity ? found : undefined;
  }

  /** Adds a token that no phrase reaches across. */
  interrupt(): void {
    this.#states.push(START);
  }

  rewind(tokens: number): void {
    this.#states.length = tokens;
  }
}
