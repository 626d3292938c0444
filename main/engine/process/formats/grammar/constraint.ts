import { loadAddon } from '../../addon/addon.ts';
import type { ConstraintSpec, NativeConstraint, NativeLexicon } from '../../addon/constraint.ts';
import type { VocabularyTables } from '../../addon/runtime.ts';
import { controlTokensOf } from '../vocabulary.ts';

/** A model's context on the decode thread, or its vocabulary on the text thread. */
interface TokenSource {
  tables(): VocabularyTables;
}

const lexicons = new WeakMap<TokenSource, NativeLexicon>();

export function createConstraint(spec: ConstraintSpec, source: TokenSource): NativeConstraint {
  const addon = loadAddon();
  let lexicon = lexicons.get(source);
  if (!lexicon) {
    const { bytes, offsets, attributes, endTokens } = source.tables();
    lexicon = addon.createLexicon(bytes, offsets, controlTokensOf(attributes), endTokens);
    lexicons.set(source, lexicon);
  }
  return new addon.Constraint(lexicon, spec);
}
