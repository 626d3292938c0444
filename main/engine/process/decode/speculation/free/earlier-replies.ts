import { BREAK, SuffixIndex } from './suffix-index.ts';

/** With its tables, an index of this many tokens takes 3.7 MB. */
export const MOST_REMEMBERED = 2 ** 17 - 1;
/** No one reply may push out all the others. Its end is kept, since an answer follows its reasoning. */
const MOST_OF_ONE = 2 ** 15;

interface Reply {
  owner: string | undefined;
  /** With the break after it. */
  length: number;
}

/** The latest replies of one privacy scope, in memory only. */
export class EarlierReplies {
  readonly index = new SuffixIndex();
  #replies: Reply[] = [];

  add(tokens: readonly number[], owner: string | undefined): void {
    const kept = [...tokens.slice(-MOST_OF_ONE), BREAK];
    if (this.index.length + kept.length > MOST_REMEMBERED)
      this.#keep((_, start) => start >= MOST_REMEMBERED / 2);
    this.index.append(kept);
    this.#replies.push({ owner, length: kept.length });
  }

  forget(owners: readonly string[]): void {
    this.#keep(({ owner }) => owner === undefined || !owners.includes(owner));
  }

  /** The index is rewritten in place, so that no reply under way is left holding the old text. */
  #keep(isKept: (reply: Reply, start: number) => boolean): void {
    const kept = new Map<Reply, Int32Array>();
    let start = 0;
    for (const reply of this.#replies) {
      if (isKept(reply, start)) kept.set(reply, this.index.slice(start, start + reply.length));
      start += reply.length;
    }
    this.index.truncate(0);
    for (const tokens of kept.values()) this.index.append(tokens);
    this.#replies = [...kept.keys()];
  }
}
