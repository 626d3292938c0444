import type { Tokenizer, Tokens } from 'marked';
import { inlineFormula } from './math-syntax.ts';

const CODE_SPAN = /^(`+)(?!`).*?(?<!`)\1(?!`)/;
const LINE_BREAK = /^<br ?\/?>/i;
const PIECE = /^(?:\\.|`+|[^\\`$<|]+|.)/s;
/** A "\|" that opens a norm is TeX. One between two terms was escaped for the table's sake. */
const NORM = /(?<![\w)}]\s*)\\\|/;

const ALIGNMENTS: Partial<Record<string, Tokens.TableCell['align']>> = {
  ':-': 'left',
  '-:': 'right',
  ':-:': 'center',
};

/** A table as models write it. GitHub's rule cuts code and maths at each pipe, and drops the cells past the header's. */
export function table(this: Tokenizer, source: string): Tokens.Table | undefined {
  const [raw, titles = '', rule = '', body = ''] = this.rules.block.table.exec(source) ?? [];
  if (raw === undefined || !/[:|]/.test(rule)) return undefined;
  const align = cellsIn(rule, false).map((cell) => ALIGNMENTS[cell.replace(/-+/, '-')] ?? null);
  if (cellsOf(titles, align.length).length !== align.length) return undefined;

  const rowOf = (line: string, header: boolean): Tokens.TableCell[] => {
    const cells = cellsOf(line, align.length);
    return Array.from({ length: Math.max(cells.length, align.length) }, (_, column) => {
      const text = cells[column] ?? '';
      return { text, tokens: this.lexer.inline(text), header, align: align[column] ?? null };
    });
  };
  const lines = body.split('\n').filter((line) => line.trim() !== '');
  const rows = lines.map((line) => rowOf(line, false));
  return { type: 'table', raw: raw.trimEnd(), header: rowOf(titles, true), align, rows };
}

/** Two stray backticks or dollars in different cells look like one span, but leave a finished row too short. */
function cellsOf(line: string, columns: number): string[] {
  const cells = cellsIn(line, true);
  if (cells.length >= columns || !line.trimEnd().endsWith('|')) return cells;
  const cut = cellsIn(line, false);
  return cut.length === columns ? cut : cells;
}

function cellsIn(line: string, keepsSpans: boolean): string[] {
  const cells: string[] = [];
  let cell = '';
  for (let rest = line.trim().replace(/^\|/, ''); rest !== '';) {
    const formula = keepsSpans ? inlineFormula(rest)?.raw : undefined;
    const code = keepsSpans ? CODE_SPAN.exec(rest)?.[0] : undefined;
    const lineBreak = LINE_BREAK.exec(rest)?.[0];
    const piece = formula ?? code ?? lineBreak ?? PIECE.exec(rest)?.[0] ?? rest;
    rest = rest.slice(piece.length);
    // A cell can get a line break in no other way than by HTML.
    if (lineBreak) cell += '\n';
    else if (formula && NORM.test(formula)) cell += formula;
    else if (piece !== '|') cell += piece.replaceAll('\\|', '|');
    if (piece === '|' || rest === '') {
      cells.push(cell.trim());
      cell = '';
    }
  }
  return cells;
}
