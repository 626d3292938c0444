import type { Token, Tokens } from 'marked';
import type { BlockContent, List, PhrasingContent, RootContent } from 'mdast';
import { gfmStrikethroughToMarkdown } from 'mdast-util-gfm-strikethrough';
import { gfmTableToMarkdown } from 'mdast-util-gfm-table';
import { gfmTaskListItemToMarkdown } from 'mdast-util-gfm-task-list-item';
import { toMarkdown as serialise, type Options, type State } from 'mdast-util-to-markdown';
import type { Chat, Message } from '../../../contract/chats.ts';
import type { Picture } from '../../../contract/images.ts';
import type { Formula } from '../../../contract/markdown/math-syntax.ts';
import { nodesOf, numberOf, parse, textOf, type MarkdownNode } from '../../../contract/markdown/parse.ts';
import type { Part } from '../../../contract/parts.ts';

declare module 'mdast' {
  interface PhrasingContentMap {
    formula: Formula;
  }
  interface RootContentMap {
    formula: Formula;
  }
}

const STYLE: Options = {
  bullet: '-',
  rule: '-',
  extensions: [
    gfmTableToMarkdown({ tablePipeAlign: false }),
    gfmStrikethroughToMarkdown(),
    gfmTaskListItemToMarkdown(),
  ],
  unsafe: [
    { character: '$', inConstruct: 'phrasing' },
    // A viewer makes a link of a bare address, and takes into it the backslash that guards the next character.
    { character: ':', after: '\\/\\/', inConstruct: 'phrasing', notInConstruct: ['link', 'autolink'] },
    { character: '.', before: '[Ww]{3}', inConstruct: 'phrasing', notInConstruct: ['link', 'autolink'] },
  ],
  handlers: {
    break: (_node, _parent, { stack }) =>
      stack.includes('tableCell') ? '<br>' : stack.includes('headingAtx') ? ' ' : '  \n',
    formula: (formula: Formula, _parent, state) => writeFormula(formula, state),
  },
};

/**
 * The branch on show, for reading. It is written anew from what the app parsed, and never copied, so that what was
 * text in the app is text in any viewer, and nothing that one message opens can run on into the next.
 */
export function* toMarkdown(
  { title, systemPrompt, messages }: Pick<Chat, 'title' | 'systemPrompt' | 'messages'>,
  textFor: (attachmentId: string) => string,
  pictureFor: (hash: string) => Picture | undefined = () => undefined,
): Generator<string> {
  const shown = new Map<string, string>();
  const labelFor = (hash: string): string | undefined => {
    if (!shown.has(hash) && pictureFor(hash)) shown.set(hash, `image-${shown.size + 1}`);
    return shown.get(hash);
  };
  yield write(heading(1, title));
  if (systemPrompt.trim() !== '') yield `\n${write(heading(2, 'System prompt'), ...typed(systemPrompt))}`;
  for (const message of messages) {
    const blocks = message.parts.flatMap((part) => partBlocks(part, message.role, textFor, labelFor));
    yield `\n${write(heading(2, speakerOf(message)), ...blocks, ...endingOf(message))}`;
  }
  // The images' data comes last, so that the file can still be read as text.
  for (const [hash, label] of shown) {
    const picture = pictureFor(hash);
    if (picture)
      yield `\n[${label}]: data:${picture.type};base64,${Buffer.from(picture.bytes).toString('base64')}\n`;
  }
}

function partBlocks(
  part: Part,
  role: Message['role'],
  textFor: (id: string) => string,
  labelFor: (hash: string) => string | undefined,
): BlockContent[] {
  const quoted = (...children: BlockContent[]): BlockContent[] => [{ type: 'blockquote', children }];
  switch (part.type) {
    case 'text':
      return role === 'user' ? typed(part.text) : blocksOf(parse(part.text));
    case 'reasoning':
      return part.text.trim() === '' ? [] : quoted(paragraph('Reasoning:'), ...blocksOf(parse(part.text)));
    case 'file':
      return [paragraph(`Attached: ${part.name}`), code(textFor(part.id))];
    case 'image': {
      const identifier = labelFor(part.hash);
      if (identifier === undefined) return [paragraph(`Image: ${part.name}`)];
      const alt = part.name.replaceAll(/\s+/g, ' ');
      return [
        { type: 'paragraph', children: [{ type: 'imageReference', referenceType: 'full', identifier, alt }] },
      ];
    }
    case 'tool-call':
      return [paragraph(`Tool call: ${part.name}`), code(part.arguments, 'json')];
    case 'tool-result':
      return [paragraph('Tool result:'), code(part.text)];
    case 'citation':
      return quoted(...typed(part.quote));
  }
}

/** In a fence that nothing in it can close. */
export function fenced(value: string, language: string): string {
  return write(code(value, language)).trimEnd();
}

export function linked(title: string, url: string): string {
  return write({ type: 'link', url, children: [line(title)] }).trimEnd();
}

function write(...children: RootContent[]): string {
  return serialise({ type: 'root', children }, STYLE);
}

function speakerOf({ role, model }: Message): string {
  if (role === 'user') return 'You';
  return model === null ? 'Assistant' : `Assistant (${model})`;
}

function endingOf({ status, error }: Message): BlockContent[] {
  if (status === 'complete') return [];
  const words = status === 'failed' ? `This reply failed. ${error ?? ''}` : 'This reply is unfinished.';
  return [{ type: 'paragraph', children: [{ type: 'emphasis', children: [line(words)] }] }];
}

function line(text: string): PhrasingContent {
  return { type: 'text', value: text.replaceAll(/\s+/g, ' ').trim() };
}

function lines(text: string): PhrasingContent[] {
  return text
    .split('\n')
    .flatMap((value): PhrasingContent[] => [{ type: 'break' }, { type: 'text', value }])
    .slice(1);
}

function heading(depth: 1 | 2, text: string): BlockContent {
  return { type: 'heading', depth, children: [line(text)] };
}

function paragraph(text: string): BlockContent {
  return { type: 'paragraph', children: [line(text)] };
}

function code(value: string, info = ''): BlockContent {
  const [lang, ...meta] = info.split(' ');
  return { type: 'code', lang, meta: meta.join(' '), value: value.trimEnd() };
}

/** The app shows what the user typed as it was typed. Only a fence keeps indentation. */
function typed(given: string): BlockContent[] {
  const text = given.replaceAll(/\r\n?/g, '\n');
  if (/^[ \t]+\S|```/m.test(text)) return [code(text)];
  const paragraphs = text.trim().split(/\n\s*\n/);
  return paragraphs.filter(Boolean).map((part) => ({ type: 'paragraph', children: lines(part) }));
}

function blocksOf(tokens: Token[]): BlockContent[] {
  return nodesOf(tokens).flatMap((node): BlockContent | BlockContent[] => {
    switch (node.type) {
      case 'paragraph':
      case 'text':
        return { type: 'paragraph', children: inlinesOf(node.tokens ?? [node]) };
      // A reply's headings rank below those that say who speaks.
      case 'heading':
        return { type: 'heading', depth: node.depth <= 2 ? 3 : 4, children: inlinesOf(node.tokens) };
      case 'list':
        return listsOf(node);
      case 'table':
        return tableOf(node);
      case 'blockquote':
        return { type: 'blockquote', children: blocksOf(node.tokens) };
      case 'code':
        return code(node.text, node.lang);
      case 'formula':
        return node.unclosed ? code(node.raw) : { type: 'paragraph', children: [node] };
      case 'hr':
        return { type: 'thematicBreak' };
      default:
        return [];
    }
  });
}

/** Every row is as wide as the widest, since a viewer drops the cells past the header's. */
function tableOf({ align, header, rows }: Tokens.Table): BlockContent {
  const length = rows.reduce((widest, row) => Math.max(widest, row.length), header.length);
  const children = [header, ...rows].map((cells) => ({
    type: 'tableRow' as const,
    children: Array.from({ length }, (_, column) => ({
      type: 'tableCell' as const,
      children: inlinesOf(cells[column]?.tokens ?? []),
    })),
  }));
  return { type: 'table', align, children };
}

/** A viewer counts on from a list's first number, so each jump in the model's numbers begins a new list. */
function listsOf({ ordered, loose, items }: Tokens.List): List[] {
  const lists: List[] = [];
  for (const item of items) {
    const start = numberOf(item);
    let list = lists.at(-1);
    if (!list || (ordered && start !== (list.start ?? 0) + list.children.length)) {
      list = { type: 'list', ordered, start, spread: loose, children: [] };
      lists.push(list);
    }
    list.children.push({
      type: 'listItem',
      checked: item.checked,
      spread: loose,
      children: blocksOf(item.tokens),
    });
  }
  return lists;
}

function inlinesOf(tokens: Token[]): PhrasingContent[] {
  const inlines: PhrasingContent[] = [];
  for (const inline of nodesOf(tokens).flatMap(inlineOf)) {
    const last = inlines.at(-1);
    // The library escapes by what is around a character within one node.
    if (inline.type === 'text' && last?.type === 'text') last.value += inline.value;
    else inlines.push(inline);
  }
  return inlines;
}

function inlineOf(node: MarkdownNode): PhrasingContent | PhrasingContent[] {
  switch (node.type) {
    case 'strong':
      return { type: 'strong', children: inlinesOf(node.tokens) };
    case 'em':
      return { type: 'emphasis', children: inlinesOf(node.tokens) };
    case 'del':
      return { type: 'delete', children: inlinesOf(node.tokens) };
    case 'link':
      return { type: 'link', url: node.href, title: node.title, children: inlinesOf(node.tokens) };
    // As in the app, since loading it would tell a stranger's server about the chat.
    case 'image':
      return { type: 'link', url: node.href, title: node.title, children: [line(node.text || 'Image')] };
    case 'codespan':
      return { type: 'inlineCode', value: node.text };
    case 'formula':
      return node;
    case 'br':
      return { type: 'break' };
    case 'checkbox':
      return [];
    default:
      return { type: 'text', value: textOf(node).replaceAll(/[\r\n]/g, ' ') };
  }
}

/** A viewer that knows no maths reads TeX as Markdown. Spaces mean nothing to TeX, and keep it from being markup. */
function writeFormula({ tex, display }: Formula, { stack }: State): string {
  const inert = tex
    .replaceAll(/\s+/g, ' ')
    .replaceAll(/<(?=\S)|!(?=\[)|\](?=\()|:(?=\/\/)|www(?=\.)/gi, '$& ')
    .replaceAll('`', '‘');
  const fitted = stack.includes('tableCell')
    ? inert.replaceAll('\\|', '\\Vert{}').replaceAll('|', '\\vert{}')
    : inert;
  const mark = display ? '$$' : '$';
  return `${mark}${fitted}${mark}`;
}
