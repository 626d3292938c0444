import * as fc from 'fast-check';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Blocks } from '../../renderer/markdown/blocks.tsx';
import { GrowingDocument } from '../../renderer/markdown/growing-document.ts';
import { parse, type MarkdownNode } from '../../contract/markdown/parse.ts';
import { FULL } from '../support/full.ts';

const repeat = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('');

const LONG = {
  list: repeat(40, (n) => `${n + 1}. Item **${n}**, with words\n    - nested\n`),
  looseList: repeat(30, (n) => `- Item ${n}\n\n  More on it\n\n`),
  code: `\`\`\`python\n${repeat(40, (n) => `def f${n}():\n    # $x$ *y*\n\n\n`)}\`\`\`\n`,
  table: `| A | B |\n|---|--:|\n${repeat(40, (n) => `| row ${n} | *${n}* |\n`)}`,
};

const BLOCKS = [
  ...Object.values(LONG),
  '# Heading\n',
  'Setext\n======\n',
  'Plain *text* on\ntwo lines, $x^2$ and $5.\n',
  '#hashtag and\n2024 was a year\n',
  `${'A long line of words. '.repeat(8)}\n`,
  '> Quoted\n> - item\n',
  '---\n',
  '$$\na\n\n- b\n$$\n',
  '````md\n```js\nx\n```\n````\n',
  '1. One\n   ```sh\n   ls\n\n   pwd\n   ```\n2. Two\n',
];

const markup = (blocks: MarkdownNode[]) =>
  renderToStaticMarkup(createElement(Blocks, { nodes: blocks })).replaceAll(/ id="[^"]*"/g, '');

function stream(text: string, sizes: number[], document = new GrowingDocument()) {
  let blocks: MarkdownNode[] = [];
  for (let end = 0, step = 0; end < text.length; step++) {
    end += sizes[step % sizes.length] ?? 1;
    blocks = document.read(text.slice(0, end));
  }
  return blocks;
}

test('text that arrives in any pieces is shown as it would be whole', async () => {
  const documents = fc
    .array(fc.constantFrom(...BLOCKS), { minLength: 1, maxLength: 5 })
    .map((blocks) => blocks.join('\n'));
  const sizes = fc.array(fc.integer({ min: 1, max: 24 }), { minLength: 1 });
  await fc.assert(
    fc.property(documents, sizes, (text, pieces) => {
      expect(markup(stream(text, pieces))).toBe(markup(parse(text)));
    }),
    { seed: 1, numRuns: FULL ? 300 : 40 },
  );
});

test('a finished block is not parsed again', () => {
  const document = new GrowingDocument();
  const text = '# Title\n\nFirst.\n\nSecond\nline';
  const before = stream(text, [3], document);
  const after = document.read(`${text} and more`);
  expect(after[0]).toBe(before[0]);
  expect(after[1]).toBe(before[1]);
  expect(after[2]).not.toBe(before[2]);
});

test.each(['list', 'table'] as const)('nor are the finished parts of a long %s', (kind) => {
  const partsOf = ([block]: MarkdownNode[]) =>
    block?.type === 'list' ? block.items : block?.type === 'table' ? block.rows : [];
  const document = new GrowingDocument();
  const before = partsOf(stream(LONG[kind].slice(0, -4), [3], document));
  const after = partsOf(document.read(LONG[kind]));
  expect(after).toHaveLength(40);
  expect(after.filter((part, index) => part === before[index]).length).toBeGreaterThan(15);
});

test('a long paragraph is cut only outside markup', () => {
  const words = 'word '.repeat(100);
  const cut = (text: string) => {
    const document = new GrowingDocument();
    document.read(text);
    document.cutParagraphBefore('last line');
    return document.read(`${text}.`);
  };
  expect(cut(`${words}last line`)).toMatchObject([
    { earlier: [[{ raw: words.trim() }]], text: 'last line.' },
  ]);
  expect(cut(`${words}**bold last line`)[0]).not.toHaveProperty('earlier');
});

test('markup that has only begun is closed, but never inside code', () => {
  expect(markup(new GrowingDocument().read('so **bol'))).toContain('<strong>bol</strong>');
  expect(new GrowingDocument().read('```\nf(**kw')).toMatchObject([{ text: 'f(**kw' }]);
});

test('text that is replaced is read afresh', () => {
  const document = new GrowingDocument();
  document.read('One.\n\nTwo.\n');
  expect(document.read('Other')).toMatchObject([{ text: 'Other' }]);
});
