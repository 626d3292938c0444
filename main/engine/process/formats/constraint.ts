import { loadAddon } from '../addon/addon.ts';
import type { ConstraintSpec, NativeConstraint, NativeLexicon } from '../addon/constraint.ts';
import type { VocabularyTables } from '../addon/llama.ts';

/** Bits of llama.cpp's `llama_token_attr`. */
const UNKNOWN = 1 << 0;
const CONTROL = 1 << 3;

/** A model's context on the decode thread, or its vocabulary on a preparing thread. */
interface TokenSource {
  tables(): VocabularyTables;
}

const lexicons = new WeakMap<TokenSource, NativeLexicon>();

export function marksControl(attributes: number): boolean {
  return (attributes & (CONTROL | UNKNOWN)) !== 0;
}

export function createConstraint(spec: ConstraintSpec, source: TokenSource): NativeConstraint {
  const addon = loadAddon();
  let lexicon = lexicons.get(source);
  if (!lexicon) {
    const { bytes, offsets, attributes, endTokens } = source.tables();
    const controls = attributes
      .map((bits, token) => (marksControl(bits) ? token : -1))
      .filter((token) => token >= 0);
    lexicon = addon.createLexicon(bytes, offsets, controls, endTokens);
    lexicons.set(source, lexicon);
  }
  return new addon.Constraint(lexicon, spec);
}
