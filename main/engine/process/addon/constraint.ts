import type { Draw } from '../../../sampler/types.ts';

/** A grammar as automata that call each other. `native/grammar/network.h` gives the meaning of the numbers. */
export interface Network {
  nodeCount: number;
  edges: Int32Array;
}

/** What a reply must be. It can be posted to another thread. */
export interface ConstraintSpec extends Network {
  /** The control tokens that the grammar reads as their spelling, because the reply's text has them. */
  shownTokens: Int32Array;
  /** The text before the first token. */
  opening: Uint8Array;
}

/** An opaque handle on a vocabulary. */
export interface NativeLexicon {
  readonly brand: unique symbol;
}

/** Where one reply stands in its grammar. A draw advances it. */
export interface NativeConstraint {
  allows(token: number): boolean;
  /** Bit t % 32 of word t / 32 is set if token t is allowed. Empty when every token is. */
  allowed(): Uint32Array;
  /** The bytes that may come next if the reply goes on with `text`, in rising order. None if it may end there. */
  bytesAfter(text: Uint8Array): Uint8Array;
  /** Moves past a token that was not drawn. Throws if it is not allowed. */
  push(token: number): void;
  /** Goes back to where it was after `length` tokens. */
  rewind(length: number): void;
  /** Frees its memory, of which the garbage collector knows nothing. */
  close(): void;
}

export interface ConstrainedDraw extends Draw {
  /** Under a constraint, whether the draw needed a mask over the vocabulary. */
  masked?: boolean;
}

export interface ConstraintAddon {
  createLexicon(
    bytes: Uint8Array,
    offsets: Int32Array,
    controlTokens: Int32Array,
    endTokens: Int32Array,
  ): NativeLexicon;
  /** Throws if the opening does not fit the grammar. */
  Constraint: new (lexicon: NativeLexicon, spec: ConstraintSpec) => NativeConstraint;
}
