import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { allowedTokens, FULL, openVocabulary, prepare, prompterOf, seededRandom } from './support.ts';

const bytes = prompterOf(await openVocabulary());
const compile = (gbnf: string, model = bytes) => prepare(model, { format: { type: 'grammar', gbnf } });

describe('GBNF', () => {
  test.each([
    ['root ::= "a" | "b" "c"', ['a', 'bc'], ['', 'b', 'ac']],
    ['root ::= [a-c]+ [^a-z\\n]? # so\n', ['abc', 'a😀', 'cé'], ['d', 'a\n', 'a11']],
    ['root ::= ("ab"){2,3} "c"{2} "d"{1,}', ['ababccd', 'abababccddd'], ['abccd', 'ababcd', 'ababcc']],
    ['root ::= "\\x41\\u00e9\\U0001F600\\"\\\\" [\\]\\t-] .', ['Aé😀"\\]語', 'Aé😀"\\-\n'], ['Aé😀"\\]']],
    ['root ::= (\n  first-part |\n  b_2\n)\nfirst-part ::= "x"\nb_2 ::= | "y"', ['x', 'y', ''], ['xy']],
    ['root ::= "(" root ")" root | ""', ['', '(())()'], ['(', '())']],
    ['root ::= root "+" root | [0-9]', ['1', '1+2+3+4'], ['1+', '+1']],
    ['root ::= maybe maybe "x" maybe\nmaybe ::= ("y"?)*', ['x', 'yyxy'], ['y']],
    ['root ::= "a" | "b" endless\nendless ::= "c" endless', ['a'], ['b', 'bc']],
    ['root ::= "a"{300,70000}', ['a'.repeat(300), 'a'.repeat(70_000)], ['a'.repeat(299), 'a'.repeat(70_001)]],
    ['root ::= text "."\ntext ::= [a-z] text?', [`${'z'.repeat(20_000)}.`], ['.']],
  ])('%j', (gbnf, good, bad) => {
    const { accepts } = compile(gbnf);
    expect([...good, ...bad].map((text) => accepts([...Buffer.from(text)]))).toEqual([
      ...good.map(() => true),
      ...bad.map(() => false),
    ]);
  });

  test('tokens are named by spelling or id, or ruled out', () => {
    const { accepts, grammar } = compile('root ::= <|im_start|> !<[97]> | "aa"');
    expect([[256, 98], [256, 258], [256, 97], [97, 97], [258]].map(accepts)).toEqual([
      true,
      true,
      false,
      true,
      false,
    ]);
    expect(allowedTokens(grammar(), 259)).toEqual([97, 256]);
  });

  test('a way that cannot be finished is never offered', () => {
    expect(allowedTokens(compile('root ::= "a" | "b" never\nnever ::= "c" never').grammar(), 259)).toEqual([
      97,
    ]);
  });

  test('a set of characters is exactly its UTF-8', async () => {
    const point = fc.oneof(fc.integer({ min: 1, max: 0x900 }), fc.integer({ min: 0xe000, max: 0x10ffff }));
    const spelt = (value: number) => `\\U${value.toString(16).padStart(8, '0')}`;
    const property = fc.property(point, point, point, (first, second, other) => {
      const [low, high] = [Math.min(first, second), Math.max(first, second)];
      const { accepts } = compile(`root ::= [${spelt(low)}-${spelt(high)}]`);
      for (const probe of [low - 1, low, other, high, Math.min(high + 1, 0x10ffff)].filter(
        (each) => each !== 0xdfff,
      )) {
        expect(accepts([...Buffer.from(String.fromCodePoint(probe))])).toBe(probe >= low && probe <= high);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: FULL ? 2000 : 100 });
    const notText = [
      [0xc0, 0x80],
      [0xed, 0xa0, 0x80],
      [0xf4, 0x90, 0x80, 0x80],
      [0xe2, 0x82],
    ];
    expect(notText.filter(compile('root ::= .').accepts)).toEqual([]);
  });
});

describe('a bad grammar is refused', () => {
  test.each([
    ['', 'no rule called root'],
    ['root = "a"', 'line 1, column 1: expected a rule'],
    ['root ::= "a"\n  other', 'line 2, column 3: there is no rule called other'],
    ['root ::= "a', 'column 10: this " is never closed'],
    ['root ::= [a', 'this [ is never closed'],
    ['root ::= ("a"', 'bracket is never closed'],
    ['root ::= "\\q"', 'escape is not known'],
    ['root ::= [z-a]', 'runs backwards'],
    ['root ::= "a"{3,2}', 'at least 3 and at most 2'],
    ['root ::= "a"\nroot ::= "b"', 'defined twice'],
    ['root ::= <think>', 'not one token'],
    ['root ::= <[259]>', 'not one token'],
    ['root ::= "a" <|im_end|>', 'is an end token'],
    ['root ::= root "a"', 'matches no text'],
    [`root ::= ${'('.repeat(5000)}`, 'more than 64 levels'],
    [`root ::= "a"${'?'.repeat(5000)}`, 'more than 64 levels'],
    [`root ::= ${'[a]{256}'.repeat(3000)}`, 'more than 500,000 steps'],
    ['#'.repeat(1_000_001), 'longer than 1,000,000'],
  ])('%#', (gbnf, message) => {
    expect(() => compile(gbnf)).toThrow(
      expect.objectContaining({ code: 'invalid', message: expect.stringContaining(message) }),
    );
  });

  test('or else it works, whatever is typed', async () => {
    const piece = fc.constantFrom(
      ...Array.from('"[]()|*+?.\\^-a\n<>!#'),
      'root',
      '{2}',
      '{0,3}',
      '"x"',
      '\nb ::=',
      'b',
    );
    const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      let grammar;
      try {
        grammar = compile(`root ::= ${pieces.join('')}`).grammar();
      } catch (error) {
        expect(error).toMatchObject({ code: 'invalid' });
        return;
      }
      expect(allowedTokens(grammar, 259)).not.toEqual([]);
    });
    await fc.assert(property, { seed: 1, numRuns: FULL ? 10_000 : 400 });
  });
});

test('on a real vocabulary, the mask holds exactly the tokens that fit one by one, also after a rewind', async () => {
  const vocabulary = await openVocabulary('llama-spm');
  const schema = {
    properties: { word: { type: 'string', maxLength: 12 }, number: { type: 'number' } },
    required: ['word', 'number'],
  };
  const constraint = prepare(prompterOf(vocabulary), { format: { type: 'schema', schema } }).grammar();
  const random = seededRandom(1);
  const all = Array.from({ length: vocabulary.size }, (_, token) => token);
  const masks: string[] = [];
  for (
    let token = -1;
    token !== vocabulary.closing && masks.length < (FULL ? 60 : 18);
    constraint.push(token)
  ) {
    const allowed = allowedTokens(constraint, vocabulary.size);
    masks.push(allowed.join());
    expect(masks.at(-1)).toBe(all.filter((each) => constraint.allows(each)).join());
    token = allowed[Math.floor(random() * allowed.length)] ?? -1;
  }
  expect(Math.max(...masks.map(({ length }) => length))).toBeGreaterThan(100_000);
  constraint.rewind(9);
  expect(allowedTokens(constraint, vocabulary.size).join()).toBe(masks[9]);
});
