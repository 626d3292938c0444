import { RegExpParser, type AST } from '@eslint-community/regexpp';
import { automaton, character, type Expression } from './expression.ts';
import {
  ANY_TEXT,
  automatonOf,
  both,
  concatenate,
  either,
  EMPTY_TEXT,
  Inexpressible,
  not,
  NOTHING,
  oneOf,
  times,
  type Language,
} from './language.ts';
import { ANY_CHARACTER, codePointsOf, complement, rangesOf, union, type Ranges } from './ranges.ts';

const MOST_CHARACTERS = 4000;

/** Where the text starts, for `^`: at this element, before the match, or somewhere that is not known. */
type Start = 'here' | 'earlier' | 'unknown';

const namedSets = new Map<string, Ranges>([
  ['\\d', rangesOf('0123456789')],
  ['\\w', union(rangesOf('0123456789_'), [[0x41, 0x5a]], [[0x61, 0x7a]])],
  [
    '.',
    complement([
      [0x0a, 0x0a],
      [0x0d, 0x0d],
      [0x2028, 0x2029],
    ]),
  ],
]);

/** In order, as one text on each side of the surrogates. */
let everyCharacter: string[] | undefined;

/** The texts in which a JavaScript regular expression finds a match. Throws Inexpressible. */
export function matching(source: string): Language {
  const pattern = parse(source);
  const later = concatenate([oneOf(ANY_CHARACTER), ANY_TEXT, alternativesOf(pattern, ANY_TEXT, 'earlier')]);
  return either([alternativesOf(pattern, ANY_TEXT, 'here'), later]);
}

/** The texts that it matches from end to end. */
export function matchingWhole(source: string): Language {
  return alternativesOf(parse(source), EMPTY_TEXT, 'here');
}

/** A language as a grammar, with each character as it is. */
export function spelt(
  language: Language,
  spell: (set: Ranges) => Expression = character,
  mostStates?: number,
): Expression {
  return automaton(
    automatonOf(language, mostStates).map(({ accepts, edges }) => ({
      accepts,
      edges: edges.map(({ label, to }) => ({ label: spell(label), to })),
    })),
  );
}

export const regex = (source: string): Expression => spelt(matchingWhole(source));

function parse(source: string): AST.Pattern {
  // JSON Schema asks for Unicode mode, which refuses needless escapes such as \_ that people do write.
  for (const unicode of source.length <= MOST_CHARACTERS ? [true, false] : []) {
    if (!unicode && /\\[pPAZzu]/.test(source)) break;
    try {
      return new RegExpParser().parsePattern(source, 0, source.length, { unicode });
    } catch {
      continue;
    }
  }
  throw new Inexpressible();
}

/** `next` is all that follows, which is what an assertion looks at. It is null inside a loop. */
function alternativesOf(
  { alternatives }: { alternatives: AST.Alternative[] },
  next: Language | null,
  start: Start,
): Language {
  return either(
    alternatives.map(({ elements }) =>
      elements.reduceRight((rest, element, index) => {
        const isFirst = elements.slice(0, index).every(({ type }) => type === 'Assertion');
        const place = isFirst || start === 'earlier' ? start : 'unknown';
        return next
          ? elementOf(element, rest, place)
          : concatenate([elementOf(element, null, 'unknown'), rest]);
      }, next ?? EMPTY_TEXT),
    ),
  );
}

function elementOf(element: AST.Element, next: Language | null, start: Start): Language {
  const then = (first: Language): Language => concatenate([first, next ?? EMPTY_TEXT]);
  switch (element.type) {
    case 'Group':
    case 'CapturingGroup':
      if (element.type === 'Group' && element.modifiers) throw new Inexpressible();
      return alternativesOf(element, next, start);
    case 'Quantifier':
      if (element.min === 0 && element.max === 1) {
        return either([then(EMPTY_TEXT), elementOf(element.element, next, start)]);
      }
      return then(times(elementOf(element.element, null, 'unknown'), element.min, element.max));
    case 'Assertion':
      if (!next) throw new Inexpressible();
      return both([assertionOf(element, start), next]);
    default:
      return then(oneOf(setOf(element)));
  }
}

function assertionOf(assertion: AST.Assertion, start: Start): Language {
  if (assertion.kind === 'end') return EMPTY_TEXT;
  if (assertion.kind === 'start' && start !== 'unknown') return start === 'here' ? ANY_TEXT : NOTHING;
  if (assertion.kind !== 'lookahead') throw new Inexpressible();
  const ahead = alternativesOf(assertion, ANY_TEXT, start);
  return assertion.negate ? not(ahead) : ahead;
}

function setOf(node: AST.Node): Ranges {
  switch (node.type) {
    case 'Character':
      return [[node.value, node.value]];
    case 'CharacterClassRange':
      return [[node.min.value, node.max.value]];
    case 'CharacterClass': {
      const set = union(...node.elements.map(setOf));
      return node.negate ? complement(set) : set;
    }
    case 'CharacterSet':
      return namedSet(node.raw);
    default:
      throw new Inexpressible();
  }
}

/** Such as `\s` or `\p{L}`, as JavaScript itself understands it. */
function namedSet(name: string): Ranges {
  const known = namedSets.get(name);
  if (known) return known;
  everyCharacter ??= ANY_CHARACTER.map(([low, high]) =>
    Array.from({ length: high - low + 1 }, (_, index) => String.fromCodePoint(low + index)).join(''),
  );
  const runs = everyCharacter.flatMap((text) => text.match(new RegExp(`${name}{1,4096}`, 'gu')) ?? []);
  const members = union(
    runs.map((run) => [run.codePointAt(0) ?? 0, codePointsOf(run.slice(-2)).at(-1) ?? 0]),
  );
  namedSets.set(name, members);
  return members;
}
