import { piecesOf } from '../../tests/interface/support/script.ts';

const SENTENCE =
  'A ground of **chalk and glue** gives the paint something to hold, and it dries *slowly* to `white`. ';

const CODE =
  'def coat(panel, layers=3):\n    # Sand between coats.\n    return [panel.brush("gesso", n * 0.5) for n in range(layers)]\n\n';

const SECTION = `## Preparing a panel

${SENTENCE.repeat(2)}Each coat is $t_n = t_0 r^n$ thick.

- Warm the glue
- Sift in the **chalk**

\`\`\`python
${CODE}\`\`\`

$$
T = \\sum_{n=0}^{N} t_0 r^n
$$

| Coat | Hours |
|---|--:|
| First | 2 |

`;

/** What opens each reply, and what then repeats. All but the first are one single block. */
const SHAPES: Record<string, [opening: string, unit: string]> = {
  'mixed Markdown': ['', SECTION],
  'one paragraph': ['', SENTENCE],
  'one list': ['', `- ${SENTENCE.trim()}\n`],
  'one code block': ['```python\n', CODE],
  'one table': ['| Step | Note |\n|---|---|\n', `| Coat | ${SENTENCE}|\n`],
};

/** Replies of exactly `tokens` pieces, by the name of their shape. */
export function scriptedTexts(tokens: number): [name: string, text: string][] {
  return Object.entries(SHAPES).map(([name, [opening, unit]]) => {
    const repeats = Math.ceil((2 * tokens) / piecesOf(unit).length);
    return [
      name,
      piecesOf(opening + unit.repeat(repeats))
        .slice(0, tokens)
        .join(''),
    ];
  });
}
