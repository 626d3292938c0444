import type { Token } from 'marked';
import { expect, test } from 'vitest';
import { parse } from '../../contract/markdown/parse.ts';

function formulas(tokens: Token[]): string[] {
  return tokens.flatMap((token) => {
    if (token.type === 'formula') return [token.display ? `display ${token.tex}` : token.tex];
    if (token.type === 'list') return formulas(token.items);
    return 'tokens' in token ? formulas(token.tokens ?? []) : [];
  });
}

test.each([
  ['$x^2$', ['x^2']],
  ['so $a_1 * b_1$ and $a_2 * b_2$.', ['a_1 * b_1', 'a_2 * b_2']],
  ['the $n$th of $2n$', ['n', '2n']],
  ['padded $ x^2 $ and $ y $', ['x^2', 'y']],
  ['it costs $5, so $x = 5$', ['x = 5']],
  [String.raw`$\$5 + y$`, [String.raw`\$5 + y`]],
  [String.raw`inline \( a \neq 0 \) too`, [String.raw`a \neq 0`]],
  [
    String.raw`side \( ab \), $$ AB $$, $n log n$ and $gcd(a, b)$`,
    ['ab', 'display AB', 'n log n', 'gcd(a, b)'],
  ],
  [String.raw`5 $\mu$m of H$_2$O, 和$x$轴`, [String.raw`\mu`, '_2', 'x']],
  ['\\[\n42\n\\]', ['display 42']],
  ['$$x^2$$', ['display x^2']],
  ['so $$x^2$$ it is', ['display x^2']],
  ['before\n$$\na\n- b\n\n= c\n$$\nafter', ['display a\n- b\n\n= c']],
  ['before\n\\[\na\n=\nb\n\\]', ['display a\n=\nb']],
  ['1. item\n   $$\n   x\n   $$\n2. **bold $y$**', ['display x', 'y']],
])('finds the formulas in %j', (source, expected) => {
  expect(formulas(parse(source))).toEqual(expected);
});

test.each([
  'costs $5 or $10',
  'from $5-$10, or $1,000/$2,000',
  String.raw`as shown \[1, 2\]`,
  'US$5 and US$6',
  '5 $ or 10 $ each',
  'a fee ($5) and a tip ($)',
  'set $HOME/$USER and ${A}_${B}',
  String.raw`\$x\$`,
  '`$x^2$` and `\\(y\\)`',
  'pay $5 with `a$b`',
  '```\n$$\nx\n$$\n\\[y\\]\n```',
  '    $x^2$',
])('finds none in %j', (source) => {
  expect(formulas(parse(source))).toEqual([]);
});
