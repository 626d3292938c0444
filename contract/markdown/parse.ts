import { decodeHTMLStrict } from 'entities/decode';
import {
  Lexer,
  Marked,
  Tokenizer,
  type Links,
  type MarkedToken,
  type Token,
  type TokenizerExtension,
  type Tokens,
} from 'marked';
import cjkFriendly from 'marked-cjk-friendly';
import { leadsIntoFormula, MATH_SYNTAX, type Formula } from './math-syntax.ts';
import { table } from './table.ts';

/** While a long paragraph streams, `earlier` holds its finished runs of lines. */
export type Paragraph = Tokens.Paragraph & { earlier?: Token[][] };

export type MarkdownNode = Exclude<MarkedToken, Tokens.Paragraph> | Paragraph | Formula;

const OPENABLE = /^(?:https?:\/\/|mailto:)/i;
/** A line such as `[1]: https://example.com`. Models put these anywhere, also straight under "Sources:". */
const DEFINITION = /^ {0,3}\[[^[\]\n]+\]:[ \t]*<?(?:https?:\/\/|mailto:).*/gim;
/** A label with no words of its own before it: [1], [docs], and each of [1][2]. */
const CITATION = /^\[\d+\]|^\[[^[\]\n]+\](?!\[)/;
/** A model that repeats itself can open thousands of quotes or lists on a line, which would overflow the stack. */
const RUNAWAY = /^(?: *(?:>|[-+*] |\d+[.)] )){12}/;

/** Marks that Markdown would swallow, though a model means them as they stand: what precedes each, and the mark. */
const LITERALS: [before: RegExp, literal: RegExp][] = [
  // Ranges and estimates: 3~5, ~10.
  [/(?:)/, /^~(?!~)/],
  // Products, powers and starred words: a*b, 2*π*(x+1), x**2, a**b + c, f**k.
  [/[\w)\]α-ω]$/, /^\*(?=[\w(α-ω-])|^\*\*(?=[\d(-]|\w+\s*[-+/=,)])/],
  [/[a-z]$/i, /^\*+(?=[a-z]{1,3}\b(?!\*))/],
  // An asterisk by itself in brackets or quotes: COUNT(*), a[*], "*".
  [/[([{"'“‘]$/, /^\*+(?=[)\]}"'”’])/],
  // The marks of a comment: /* note */.
  [/\/$/, /^\*+(?=\s)/],
  [/\s$/, /^\*\/(?!\S)/],
  // Masks and blanks: ****1234, ____.
  [/(?:)/, /^(?:\*{4,}|_{4,})/],
  // A shrug.
  [/¯$/, /^\\_\(ツ\)_/],
  // Patterns of file names: *.ts, src/**/x.
  [/(?:)/, /^\*(?=\.\w)/],
  [/\/$/, /^\*+(?=[/.])[/.*]*/],
  // Indices: rows[i][1].
  [/\w$/, /^\[\D\w*\](?=\[)/],
  // Python's special names.
  [/(?:)/, /^__[a-z][a-z\d]*(?:_[a-z\d]+)*__/],
  // Windows paths: C:\_work\.git, \\server\share.
  [/\b[A-Za-z]:$/, /^\\[^\s`|]*/],
  [/(?:^|[\s("])$/, /^\\\\[^\s`|*]*/],
  // A backslash before a character that is never a mark, as in a regular expression.
  [/(?:^|\D)$/, /^\\[.?^/:;,'"@=]/],
];

const literals: TokenizerExtension = {
  name: 'text',
  level: 'inline',
  tokenizer(source, earlier) {
    const before = earlier.at(-1)?.raw.slice(-3) ?? '';
    for (const [context, literal] of LITERALS) {
      const raw = literal.exec(source)?.[0];
      if (raw && context.test(before)) return { type: 'text', raw, text: raw };
    }
    return undefined;
  },
};

/** Anything else that looks like a link is code: handlers[name](event), vector<std::string>. */
function ifOpenable<Link extends Tokens.Link | Tokens.Image>(link: Link | undefined): Link | undefined {
  return link && OPENABLE.test(link.href) && (link.type === 'image' || link.text !== '') ? link : undefined;
}

const marked = new Marked(cjkFriendly(), {
  breaks: true,
  extensions: [...MATH_SYNTAX, literals],
  tokenizer: {
    table,
    // ">= 5" is a comparison, and ">>> x" is Python's prompt.
    blockquote: (source) => (/^ *(?:>=|>>>)/.test(source) || RUNAWAY.test(source) ? undefined : false),
    list: (source) => (RUNAWAY.test(source) ? undefined : false),
    // A lone "=" or "-" is a line of a sum, and underlines no heading. False hands over to the library's own rule.
    lheading(source) {
      const underline = this.rules.block.lheading.exec(source)?.[2] ?? '';
      return underline.length < 3 || leadsIntoFormula(source) ? undefined : false;
    },
    link(source) {
      return ifOpenable(Tokenizer.prototype.link.call(this, source));
    },
    autolink(source) {
      return ifOpenable(Tokenizer.prototype.autolink.call(this, source));
    },
    // A citation keeps its brackets, or "in 2019[1]" would read "in 20191".
    reflink(source, links) {
      const raw = CITATION.exec(source)?.[0];
      if (raw === undefined) return false;
      const target = this.lexer.state.inLink ? undefined : links[raw.slice(1, -1).toLowerCase()];
      return (
        target && { ...target, type: 'link', raw, text: raw, tokens: [{ type: 'text', raw, text: raw }] }
      );
    },
    // Markdown hides a definition, but in a reply it is also a source or a footnote. `definitionsIn` finds its link.
    def: () => undefined,
    // HTML is text like any other.
    html: () => undefined,
    tag: () => undefined,
  },
});

/** The library types a token of an extension as anything at all. Ours has just the one. */
export function nodesOf(tokens: Token[]): MarkdownNode[] {
  return tokens.filter(({ type }) => type !== 'space') as MarkdownNode[];
}

/** A model's text as the app shows it and exports it. */
export function parse(source: string): MarkdownNode[] {
  const lexer = new Lexer(marked.defaults);
  Object.assign(lexer.tokens.links, definitionsIn(source));
  return nodesOf(lexer.lex(source));
}

function definitionsIn(source: string): Links {
  return Lexer.lex(source.match(DEFINITION)?.join('\n\n') ?? '').links;
}

/** What an inline node with no markup of its own reads as. */
export function textOf(node: MarkdownNode): string {
  return node.type === 'escape' ? node.text : decodeHTMLStrict(node.raw);
}

/** The number that the model gave an item, where Markdown would count on from the first. */
export function numberOf({ raw }: Tokens.ListItem): number | undefined {
  const digits = /^\s*(\d+)/.exec(raw)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function isOpenFence({ raw }: Tokens.Code): boolean {
  const fence = /^ *(`{3,}|~{3,})/.exec(raw)?.[1];
  const closer = /\n *(`{3,}|~{3,})\s*$/.exec(raw)?.[1];
  return fence !== undefined && !closer?.startsWith(fence);
}
