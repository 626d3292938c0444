import type { Message } from '../../../contract/chats.ts';
import { appendParts, textOf, textParts } from '../../../contract/parts.ts';
import { jsonText } from '../../store/sqlite/json.ts';
import { newMessage } from '../../store/tables/messages.ts';
import { derivedId } from '../../support/derived-id.ts';
import { fieldsOf, listOf, SECOND, stringOf, timeOf, type Fields } from './fields.ts';
import { parentsFirst, titleOf, type FoundChat, type LeaveOut, type TreeNode } from './found-chat.ts';
import { fenced, linked } from './markdown.ts';
import { fileLeftOut, imageAt, joined, partsIn, type FoundImage, type Said } from './said.ts';

interface Node extends TreeNode {
  message: Fields | null;
  time: number | undefined;
}

/** Where a node leaves the chat. */
interface Place {
  message: Message | undefined;
  /** Whether that is a reply which nothing else follows yet. */
  open: boolean;
}

/** ChatGPT spreads one reply over many nodes: thoughts, tools and text. Between two forks they become one. */
export function fromChatGpt(chat: Fields, leaveOut: LeaveOut): FoundChat {
  const nodes = parentsFirst(nodesOf(fieldsOf(chat.mapping)), () => leaveOut('fields'));
  const children = Map.groupBy(nodes, ({ parentId }) => parentId);
  const id = derivedId(
    'chatgpt',
    stringOf(chat.conversation_id) || stringOf(chat.id) || identityOf(chat, nodes),
  );
  const createdAt = timeOf(chat.create_time, SECOND) ?? nodes.find(({ time }) => time)?.time ?? Date.now();

  const messages: Message[] = [];
  const places = new Map<unknown, Place>();
  for (const node of nodes) {
    let { message, open = false } = places.get(node.parentId) ?? {};
    const said = node.message && saidIn(node.message, leaveOut);
    if (said?.role === 'assistant' && message && open) {
      extend(message, said);
    } else if (said) {
      const time = node.time ?? message?.createdAt ?? createdAt;
      message = newMessage({
        role: said.role,
        parts: partsIn(said),
        model: said.model,
        id: derivedId(id, node.id),
        parentId: message?.id ?? null,
        createdAt: time,
      });
      messages.push(message);
      open = said.role === 'assistant';
    }
    places.set(node.id, { message, open: open && children.get(node.id)?.length === 1 });
  }

  const tree = {
    id,
    title: titleOf(chat.title, messages),
    pinned: timeOf(chat.pinned_time, SECOND) !== undefined,
    createdAt,
    updatedAt: timeOf(chat.update_time, SECOND) ?? messages.at(-1)?.createdAt ?? createdAt,
    leafId: (places.get(chat.current_node)?.message ?? messages.at(-1))?.id ?? null,
    systemPrompt: '',
    settings: {},
    messages,
  };
  return { tree, texts: new Map() };
}

/** Oldest first, which is the order of a message's versions. */
function nodesOf(mapping: Fields): Node[] {
  const entries = Object.entries(mapping).map(([id, node]) => ({ id, node: fieldsOf(node) }));
  const listedBy = new Map(
    entries.flatMap(({ id, node }) => listOf(node.children).map((child) => [child, id])),
  );
  return entries
    .map(({ id, node }): Node => {
      const parent = stringOf(node.parent);
      const message = node.message ? fieldsOf(node.message) : null;
      const parentId = Object.hasOwn(mapping, parent) ? parent : (listedBy.get(id) ?? null);
      return { id, parentId, message, time: timeOf(message?.create_time, SECOND) };
    })
    .sort((a, b) => (a.time ?? Number.MAX_VALUE) - (b.time ?? Number.MAX_VALUE));
}

/** For a chat that has lost its id. */
function identityOf({ create_time: time }: Fields, nodes: Node[]): string {
  return JSON.stringify([time, ...nodes.slice(0, 3).map(({ id, message }) => [id, message?.content])]);
}

function extend(reply: Message, said: Said): void {
  const reasoning = [textOf(reply.parts, 'reasoning'), said.reasoning].filter(Boolean).join('\n\n');
  const earlier = reply.parts.filter(({ type }) => type !== 'reasoning');
  const gap = textParts(earlier.length > 0 && said.content !== '' ? '\n\n' : '');
  reply.parts = appendParts(textParts('', reasoning), [
    ...earlier,
    ...gap,
    ...partsIn({ ...said, reasoning: '' }),
  ]);
  reply.model ??= said.model;
}

/** ChatGPT marks citations and names with private characters, and once did so with these brackets. */
const MARKER = /\uE200([^\uE200\uE201]*)\uE201|【\d[^【】†]*†[^【】]*】|[\uE200-\uE206]/g;
const MARKER_SEPARATOR = '\uE202';

/** What a message of ChatGPT's showed to the user. Undefined if that was nothing. */
function saidIn(message: Fields, leaveOut: LeaveOut): Said | undefined {
  const body = fieldsOf(message.content);
  const metadata = fieldsOf(message.metadata);
  const author = fieldsOf(message.author).role;
  if (body.content_type === 'user_editable_context') leaveOut('instructions');
  if (metadata.is_visually_hidden_from_conversation === true || author === 'system') return undefined;
  if (/_editable_context$|^reasoning_recap$/.test(stringOf(body.content_type))) return undefined;

  const model = stringOf(metadata.model_slug) || null;
  const isTool = author === 'tool' || (stringOf(message.recipient) || 'all') !== 'all';
  if (isTool) leaveOut('tools');
  // A picture that ChatGPT made comes from a tool, and is the whole of the reply.
  const pieces = isTool ? listOf(body.parts).filter(isImage) : piecesOf(message, leaveOut);
  const images: FoundImage[] = [];
  const text = joined(
    pieces.map((piece) => (isImage(piece) ? imageIn(piece, metadata, images) : textIn(piece, leaveOut))),
  );
  const reasoning = joined(listOf(body.thoughts).map((thought) => stringOf(fieldsOf(thought).content)));

  if (author === 'user' || (author !== 'assistant' && !isTool && model === null)) {
    const content = joined([...uploadsIn(metadata, leaveOut), text]);
    return content ? { role: 'user', content, reasoning: '', images, model: null } : undefined;
  }
  const content = withoutMarkers(text, metadata, leaveOut);
  return content || reasoning ? { role: 'assistant', content, reasoning, images, model } : undefined;
}

function piecesOf({ content }: Fields, leaveOut: LeaveOut): unknown[] {
  const { content_type: type, parts, text, language } = fieldsOf(content);
  if (Array.isArray(parts)) return parts;
  if (type === 'code' && typeof text === 'string')
    return [fenced(text, stringOf(language).replace(/^unknown$/, ''))];
  const loose = [content, parts, text].filter((piece) => typeof piece === 'string');
  if (loose.length === 0 && type !== 'thoughts') leaveOut('unknown');
  return loose;
}

function isImage(part: unknown): boolean {
  return fieldsOf(part).content_type === 'image_asset_pointer';
}

/** The export has the image in a file whose name begins with its id. */
function imageIn(part: unknown, { attachments }: Fields, images: FoundImage[]): string {
  const id = stringOf(fieldsOf(part).asset_pointer).replace(/^[\w-]+:\/\//, '');
  const upload = listOf(attachments)
    .map(fieldsOf)
    .find((file) => file.id === id);
  return imageAt(id, upload?.name, images);
}

function textIn(part: unknown, leaveOut: LeaveOut): string {
  // What was said aloud comes as an object with its transcript.
  const text = typeof part === 'string' ? part : fieldsOf(part).text;
  if (typeof text === 'string') return text;
  leaveOut(/audio|video/.test(stringOf(fieldsOf(part).content_type)) ? 'recordings' : 'fields');
  return '';
}

/** Pictures are listed here too, and are counted where they stand in the text. */
function uploadsIn({ attachments }: Fields, leaveOut: LeaveOut): string[] {
  return listOf(attachments)
    .map(fieldsOf)
    .filter((file) => !stringOf(file.mime_type ?? file.mimeType).startsWith('image/') && !file.width)
    .map(({ name }) => fileLeftOut(stringOf(name), leaveOut));
}

function withoutMarkers(text: string, metadata: Fields, leaveOut: LeaveOut): string {
  const references = listOf(metadata.content_references).map(fieldsOf);
  const written = new Map(
    references.map((reference) => [reference.matched_text, stringOf(reference.alt) || linkTo(reference)]),
  );
  const sources = citedSources(text, listOf(metadata.citations).map(fieldsOf));
  return text.replaceAll(MARKER, (marker, inside: string | undefined, index: number) => {
    const [kind, label = ''] = (inside ?? '').split(MARKER_SEPARATOR);
    const name = kind === 'entity' ? stringOf(listOf(jsonText.parse(label))[1]) : kind === 'url' ? label : '';
    const replacement = stringOf(written.get(marker)) || name || linkTo(sources.get(index) ?? {});
    if (replacement === '' && marker.length > 1) leaveOut('citations');
    return replacement;
  });
}

/** Older exports list the sources apart, each with its marker's place. This gives them by the marker's index. */
function citedSources(text: string, citations: Fields[]): Map<number, Fields> {
  const markers = [...text.matchAll(MARKER)].filter(([marker]) => marker.length > 1);
  const byPlace = new Map(citations.map((citation) => [Number(citation.start_ix ?? NaN), citation]));
  let [counted, characters] = [0, 0];
  return new Map(
    markers.map(({ index }, order) => {
      // A place is counted in characters or in UTF-16 units. If it fits neither, only the order is left to go by.
      characters += Array.from(text.slice(counted, index)).length;
      counted = index;
      const inOrder = markers.length === citations.length ? citations[order] : undefined;
      return [index, fieldsOf((byPlace.get(characters) ?? byPlace.get(index) ?? inOrder)?.metadata)];
    }),
  );
}

/** Empty for a source with no address on the web, such as an uploaded file. */
function linkTo(source: Fields): string {
  const url = URL.parse(stringOf(source.url ?? source.clicked_from_url));
  if (!url || !/^https?:$/.test(url.protocol)) return '';
  const title = stringOf(source.title ?? source.clicked_from_title).trim() || url.host;
  return ` (${linked(title, url.href)})`;
}
