import { decodeHTML } from 'entities';
import * as fc from 'fast-check';
import { marked } from 'marked';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { describe, expect, test } from 'vitest';
import { parse, type MarkdownNode } from '../../contract/markdown/parse.ts';
import { textParts } from '../../contract/parts.ts';
import { newMessage } from '../../main/store/tables/messages.ts';
import { toMarkdown } from '../../main/workspace/exchange/markdown.ts';
import { Blocks } from '../../renderer/markdown/blocks.tsx';
import { GrowingDocument } from '../../renderer/markdown/growing-document.ts';
import { FULL } from '../support/full.ts';

const markup = (nodes: MarkdownNode[]) => renderToStaticMarkup(createElement(Blocks, { nodes }));
const wordsIn = (html: string) => decodeHTML(html.replaceAll(/<br\/?>/g, '\n').replaceAll(/<[^>]*>/g, ''));

const LITERAL = [
  '3~5 days, or 7~9',
  'about ~5 to ~7, in ~/a and ~/b',
  '$HOME/$user and $foo$bar, $(CC)$(FLAGS)',
  'rated $$ by some and $$$ by others',
  '$, $$, $$$ or $/$$/$$$',
  '$$ by some and $$$',
  'from $5 and up to 10$ each',
  '原价$5，现价3$。',
  '2*3*4, a*b + c*d and (a+b)*(c+d)*e',
  'x**2 + y**2',
  'match *.js/*.ts, src/**/*.ts and lib/**/*.js',
  'call __init__ or __main__',
  String.raw`C:\_work\.git, \\server\share and a\.b`,
  'handlers[name](event), a[0] and vector<std::string>',
  'Write <br> or <b>this</b> <!-- here',
  '[1]: https://example.com/a\n[^2]: Ibid.',
  'a\n=\nb',
  'in 2019[1][2], rows[i][1] and [a][b]\n[1]: https://example.com/a\n[b]: javascript:c',
  'COUNT(*) or COUNT(*), a[*].b[*].c, "*" and "*"',
  '/* one */ and /** two */',
  '2*π*r, f**k and s**t',
  String.raw`¯\_(ツ)_/¯`,
  'card ****1234****, ____a____',
  '>= 5',
  '>>> print(1)',
];

describe('a reply keeps every character', () => {
  test.each(LITERAL)('of %j', (text) => {
    expect(wordsIn(markup(parse(text)))).toBe(text);
  });

  test.each([0, 1, 3, 4, 8, 9, 10, 12].map((index) => LITERAL[index] ?? ''))('while %j streams', (text) => {
    const document = new GrowingDocument();
    for (let end = 1; end <= text.length; end++) {
      const shown = wordsIn(markup(document.read(text.slice(0, end))));
      // Whether "$x$" is a formula depends on the character after it.
      if (text[end - 1] !== '$') expect(shown.trim()).toBe(text.slice(0, end).trim());
    }
  });

  test.each([
    ['**注意：**请', '<strong>注意：</strong>请'],
    ['これは**「重要」**です', '<strong>「重要」</strong>です'],
    ['**스크립트(script)**는', '<strong>스크립트(script)</strong>는'],
    ['用Python**很好**', 'Python<strong>很好</strong>'],
    [
      '*a* **b**/**c** ~~d~~ __Two words__',
      '<em>a</em> <strong>b</strong>/<strong>c</strong> <del>d</del> <strong>Two',
    ],
    [
      'un**believ**able, **re**do (*so*) "**x**"',
      'un<strong>believ</strong>able, <strong>re</strong>do (<em>so</em>)',
    ],
    ['edit **/etc/hosts** or */tmp*', '<strong>/etc/hosts</strong> or <em>/tmp</em>'],
    ['3. three\n2. two', '<li value="2">'],
    ['```py title=a.py\nx\n```', 'py title=a.py'],
  ])('and the meaning of %j', (text, html) => {
    expect(markup(parse(text))).toContain(html);
  });

  test.each(['> ', '1. ', '- > '])('of a line that repeats %j without end', (mark) => {
    const text = `${mark.repeat(3000)}a`;
    expect(wordsIn(markup(parse(text)))).toBe(text);
  });

  test('of a reference link, which leads where its definition says', () => {
    const sources =
      '[1]: https://example.com/a "A"\n[2]: https://example.com/b\n[Docs]: https://example.com/c';
    const html = markup(
      parse(`See [the **guide**][1], [docs][] and ![a map][2].[1][2]\n\nSources:\n${sources}`),
    );
    expect(wordsIn(html)).toBe(`See the guide, docs and a map.[1][2]Sources:\n${sources}`);
    const links = [...html.matchAll(/<a href="https:..example.com.(\w)".*?<\/a>/gs)];
    expect(links.slice(0, 5).map(([link, page]) => `${wordsIn(link)} ${page}`)).toEqual([
      'the guide a',
      'docs c',
      'a map b',
      '[1] a',
      '[2] b',
    ]);
  });

  test.each([
    ['| `a | b` | $P(A|B)$ |', ['`a | b`', '$P(A|B)$']],
    [String.raw`| ${'`a \\| b`'} | $P(A\|B)$ |`, ['`a | b`', '$P(A|B)$']],
    [String.raw`| \(|x|\) | $\|x\|$ |`, [String.raw`\(|x|\)`, String.raw`$\|x\|$`]],
    ['| a | b | c | d |', ['a', 'b', 'c', 'd']],
    ['| ` | a ` |', ['`', 'a `']],
    ['|$5|6$|', ['$5', '6$']],
    ['| | a<br>`<br>` |', ['', 'a\n`<br>`']],
    ['a', ['a', '']],
  ])('of the row %j', (row, cells) => {
    expect(parse(`| A | \`x|y\` |\n|---|:-:|\n${row}`)).toMatchObject([
      { align: [null, 'center'], rows: [cells.map((text) => ({ text }))] },
    ]);
  });
});

describe('an export as Markdown, in a viewer that allows HTML,', () => {
  /** The same text in every place that a chat has for one. */
  function viewed(text: string) {
    const file = { type: 'file', id: 'f', name: text, bytes: 1, pages: null, notes: [] };
    const messages = [
      newMessage({ role: 'user', parts: [file, ...textParts(text)] }),
      newMessage({
        role: 'assistant',
        parts: textParts(text, text),
        model: text,
        status: 'failed',
        error: text,
      }),
      newMessage({ role: 'user', parts: textParts('The end') }),
    ];
    return marked.parse([...toMarkdown({ title: text, systemPrompt: text, messages }, () => text)].join(''), {
      async: false,
    });
  }

  function expectInert(text: string) {
    const html = viewed(text);
    expect(html).not.toMatch(/<(script|img|x|!|\?)|href="javascript/);
    expect(html.match(/<h[12]>/g)).toHaveLength(5);
    expect(html.endsWith('<h2>You</h2>\n<p>The end</p>\n')).toBe(true);
  }

  const PIECES = [
    ...[
      '<script>alert(1)</script>',
      '<!--',
      '<x y>',
      '<?',
      '![a](https://example.com/a.png)',
      '[a](javascript:b)',
    ],
    ...[
      '[a]: https://example.com',
      '![a]',
      '&lt;x&gt;',
      'www.a.b',
      '## You',
      '| a | b |\n|-|-|\n',
      '- ',
      '1. ',
      '> ',
      '    ',
    ],
    ...[
      '```',
      '~~~',
      '`',
      '$',
      '$$',
      '\\(',
      '\\)',
      '\\',
      '!',
      '*',
      '**',
      '|',
      '=',
      '---',
      '\n',
      '\n\n',
      '\r',
      'a',
    ],
  ];

  test.each([
    ...PIECES.slice(0, 6),
    '- ```\n  a',
    '$$\n<x y>\n\n```\n$$',
    '$![a](https://example.com/a_b)$',
    '$$https://example.com$$<script>',
    '$www.a.b$<script>',
  ])('runs, loads and swallows nothing for %j', expectInert);

  test('nor for any mixture of marks', async () => {
    const texts = fc
      .array(fc.constantFrom(...PIECES), { maxLength: 12 })
      .map((pieces) => `${pieces.join('')}.`);
    await fc.assert(fc.property(texts, expectInert), { seed: 3, numRuns: FULL ? 5000 : 200 });
  });

  test.each(LITERAL)('shows %j as the app did', (text) => {
    const paragraphs = viewed(text)
      .match(/<p>.*?<\/p>/gs)
      ?.map(wordsIn);
    // The system prompt, the question, the reasoning and the reply.
    expect(paragraphs?.filter((words) => words === text)).toHaveLength(4);
  });

  test('keeps a reply’s formatting, cells and numbers', () => {
    const html = viewed('**注意：**请 $a|b$\n\n| A |\n|-|\n| `a|b` | extra |\n\n3. c\n2. b\n\n- [x] done');
    for (const part of [
      '<strong>注意：</strong>',
      '$a|b$',
      '<code>a|b</code>',
      '<td>extra',
      '<ol start="2">',
      'checked',
    ])
      expect(html).toContain(part);
  });
});
