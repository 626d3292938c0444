import type { Token } from 'marked';
import remend from 'remend';
import { isOpenFence, parse, type MarkdownNode } from '../../contract/markdown/parse.ts';

/** A line this long has shown what kind of block it begins. "2" has not: it may yet be "2. item". */
const DECISIVE_LENGTH = 64;
/** An open block longer than this gives up its finished part. */
const LONG_BLOCK = 400;

/** A lone asterisk is far more often a product, a pointer or a pattern, unless it opens a sentence. */
const OPEN_ITALICS = /(?:^|[.!?"”] )\*\p{L}[^*]*$/u;
/** Until its address begins, a bracket may be an index or a citation. */
const OPEN_LINK = /\]\((?:h|htt?|https?|https?:[^)\s]*)?$/;

/** Closes emphasis, code and links that the model has only begun, so that their marks never flash by. */
function mend(source: string): string {
  const start = source.lastIndexOf('\n') + 1;
  const line = source.slice(start);
  const mended = remend(line, {
    italic: OPEN_ITALICS.test(line),
    links: OPEN_LINK.test(line),
    linkMode: 'text-only',
    images: false,
    katex: false,
    htmlTags: false,
    singleTilde: false,
    comparisonOperators: false,
  });
  // A closing mark that closes nothing would be shown, though the model never wrote it.
  const isStray = mended.length > line.length && lastTextOf(parse(mended).at(-1)).endsWith(mended.slice(-1));
  return isStray ? source : source.slice(0, start) + mended;
}

/** Puts the finished part of a block back in front of the rest of it. */
function join(head: MarkdownNode | null, blocks: MarkdownNode[]): MarkdownNode[] {
  if (!head) return blocks;
  const [next, ...rest] = blocks;
  if (head.type === 'list' && next?.type === 'list')
    return [{ ...head, items: [...head.items, ...next.items] }, ...rest];
  if (head.type === 'table' && next?.type === 'table')
    return [{ ...head, rows: [...head.rows, ...next.rows] }, ...rest];
  if (head.type === 'code' && next?.type === 'code')
    return [{ ...next, text: `${head.text}\n${next.text}` }, ...rest];
  if (head.type === 'paragraph' && next?.type === 'paragraph') {
    return [{ ...next, earlier: [...(head.earlier ?? []), head.tokens] }, ...rest];
  }
  return [head, ...blocks];
}

/**
 * Parses Markdown that only ever grows, at a cost per piece that does not depend on its length. Only the tail is
 * parsed again. Finished blocks, and the finished items, rows and lines of a long one, keep their identity.
 */
export class GrowingDocument {
  #text = '';
  #settled: MarkdownNode[] = [];
  /** The finished part of the block that the tail carries on. */
  #head: MarkdownNode | null = null;
  #tail = '';
  #inParagraph = false;

  read(text: string): MarkdownNode[] {
    if (!text.startsWith(this.#text)) this.#clear();
    this.#tail += text.slice(this.#text.length).replaceAll('\r', '');
    this.#text = text;

    const before = this.#tail;
    let open = parse(before);
    const last = open.at(-1);
    if (last && (open.length === 1 || this.#settle(open, last))) this.#shorten(last);

    const tail = last?.type === 'formula' || endsInCode(last) ? this.#tail : mend(this.#tail);
    if (tail !== before) open = parse(tail);
    this.#inParagraph = open.length === 1 && last?.type === 'paragraph';
    return [...this.#settled, ...join(this.#head, open)];
  }

  get endsInLongParagraph(): boolean {
    return this.#inParagraph && this.#tail.length > LONG_BLOCK;
  }

  /** A paragraph can be cut unseen only where its text wraps, which the caller has found on the screen. */
  cutParagraphBefore(lastLine: string): void {
    const start = this.#startOf(lastLine);
    if (start === null || parse(lastLine)[0]?.type !== 'paragraph') return;
    const finished = this.#tail.slice(0, start).trimEnd();
    // Markup that has stayed open for this long is a stray mark.
    if (mend(finished) === finished || start > 2 * LONG_BLOCK)
      this.#finish(finished, this.#tail.slice(start));
  }

  #clear(): void {
    this.#text = this.#tail = '';
    this.#settled = [];
    this.#head = null;
  }

  /** Where the tail's last piece begins. */
  #startOf(piece: string): number | null {
    const [tail, end] = [this.#tail.trimEnd(), piece.trimEnd()];
    return tail.endsWith(end) ? tail.length - end.length : null;
  }

  /** The same, once nothing that follows can make that piece part of the one before. */
  #decidedStartOf(piece: string): number | null {
    const start = this.#startOf(piece);
    if (start === null) return null;
    return this.#tail.includes('\n', start) || this.#tail.length - start > DECISIVE_LENGTH ? start : null;
  }

  #settle(open: MarkdownNode[], last: MarkdownNode): boolean {
    const start = this.#decidedStartOf(last.raw);
    if (start === null) return false;
    this.#settled.push(...join(this.#head, open.slice(0, -1)));
    this.#head = null;
    this.#tail = this.#tail.slice(start);
    return true;
  }

  #shorten(block: MarkdownNode): void {
    if (this.#tail.length <= LONG_BLOCK) return;
    if (block.type === 'list') {
      const start = this.#decidedStartOf(block.items.at(-1)?.raw ?? '');
      if (start && block.items.length > 1) this.#finish(this.#tail.slice(0, start), this.#tail.slice(start));
    } else if (block.type === 'table') {
      this.#finishLines(2);
    } else if (block.type === 'code' && isOpenFence(block)) {
      this.#finishLines(1);
    }
  }

  /** Keeps the lines that open the block, so that the rest still parses as one, and its last whole line. */
  #finishLines(opening: number): void {
    const lines = this.#tail.replace(/^\s*\n/, '').split('\n');
    // An unclosed fence that ends on a blank line is parsed with one line too many.
    if (lines.length < opening + 3 || lines.at(-3)?.trim() === '') return;
    const rest = [...lines.slice(0, opening), ...lines.slice(-2)];
    this.#finish(`${lines.slice(0, -2).join('\n')}\n`, rest.join('\n'));
  }

  #finish(finished: string, rest: string): void {
    const blocks = join(this.#head, parse(finished));
    this.#head = blocks.pop() ?? null;
    this.#settled.push(...blocks);
    this.#tail = rest;
  }
}

type Branch = Pick<Token, 'type' | 'raw'> & { tokens?: Token[]; items?: Token[] };

function endsInCode(node: Branch | undefined): boolean {
  return node !== undefined && (node.type === 'code' || endsInCode(lastChildOf(node)));
}

/** The plain text that a node ends in, if it does. */
function lastTextOf(node: Branch | undefined): string {
  if (!node) return '';
  const child = lastChildOf(node);
  return node.type === 'text' && !child ? node.raw : lastTextOf(child);
}

function lastChildOf(node: Branch): Token | undefined {
  return (node.items ?? node.tokens)?.at(-1);
}
