import type { Message } from '../../../contract/chats.ts';
import { settingsPatchSchema, type SettingsPatch } from '../../../contract/settings.ts';
import { derivedId } from '../../support/derived-id.ts';
import { fieldsOf, listOf, SECOND, stringOf, timeOf, type Fields } from './fields.ts';
import { parentsFirst, titleOf, type FoundChat, type LeaveOut, type TreeNode } from './found-chat.ts';
import { fileLeftOut, imageAt, joined, messageAfter, replyOf, type FoundImage, type Said } from './said.ts';

/** Joins the two files of each of Jan's threads, in the course of one import. A thread.json must come first. */
export class JanPairs {
  readonly #threads = new Map<string, JanThread>();
  readonly #joined = new Set<string>();

  /** How many threads have had no messages. */
  get unjoined(): number {
    return new Set(this.#threads.keys()).difference(this.#joined).size;
  }

  add(thread: Fields): void {
    this.#threads.set(stringOf(thread.id), threadOf(thread));
  }

  /** The chats that the lines of one file make, which is one unless files were run together. */
  *join(records: Fields[], leaveOut: LeaveOut): Generator<FoundChat> {
    let last = records.map(({ thread_id: id }) => stringOf(id)).find(Boolean) ?? '';
    for (const [id, lines] of Map.groupBy(records, (record) => (last = stringOf(record.thread_id) || last))) {
      const thread = this.#threads.get(id);
      if (!thread) leaveOut('threads');
      this.#joined.add(id);
      yield fromJan(id, thread ?? threadOf({}), lines, leaveOut);
    }
  }
}

/** What a thread.json says. The messages are in a file of their own, and name the thread by its id. */
interface JanThread {
  title: unknown;
  pinned: boolean;
  createdAt: number | undefined;
  model: string | null;
  systemPrompt: string;
  parameters: Fields;
  /** The version of the first message that is on show. */
  rootId: unknown;
}

export function isJanThread({ object, id, assistants }: Fields): boolean {
  return object === 'thread' || (typeof id === 'string' && Array.isArray(assistants));
}

function threadOf(thread: Fields): JanThread {
  const metadata = fieldsOf(thread.metadata);
  const assistant = fieldsOf(listOf(thread.assistants)[0]);
  const model = fieldsOf(assistant.model ?? thread.model);
  return {
    title: [thread.title, metadata.title].find((title) => title && title !== 'New Thread'),
    pinned: metadata.is_favorite === true || thread.isFavorite === true,
    createdAt: timeOf(thread.created_at ?? thread.created, SECOND),
    model: stringOf(model.id).replace(/^\*$/, '') || null,
    systemPrompt: stringOf(assistant.instructions),
    parameters: { ...fieldsOf(model.parameters), ...fieldsOf(assistant.parameters) },
    rootId: metadata.activeRootId,
  };
}

/** Jan's settings have llama.cpp's names, as Gesso's do. */
function settingsOf({ parameters }: JanThread, leaveOut: LeaveOut): SettingsPatch {
  const settings: SettingsPatch = {};
  for (const [name, value] of Object.entries(parameters)) {
    // Streaming changes no reply, so it is not counted as left out.
    if (name === 'stream') continue;
    const { data = {} } = settingsPatchSchema.safeParse({ [name]: value });
    if (Object.hasOwn(data, name)) Object.assign(settings, data);
    else leaveOut('settings');
  }
  return settings;
}

interface Node extends TreeNode {
  record: Fields;
}

export function isJanMessage(record: Fields): boolean {
  return record.object === 'thread.message' || ('thread_id' in record && 'role' in record);
}

/** `records` are the lines of a thread's messages.jsonl. */
function fromJan(threadId: string, thread: JanThread, records: Fields[], leaveOut: LeaveOut): FoundChat {
  const id = derivedId('jan', threadId || JSON.stringify(records[0]));
  const nodes = parentsFirst(nodesOf(records), () => leaveOut('fields'));
  const times = nodes.map(({ record }) => timeOf(record.created_at ?? record.created, SECOND));
  // Jan writes a thread's `created` anew whenever the thread changes.
  const createdAt = Math.min(thread.createdAt ?? Date.now(), times.find(Boolean) ?? Infinity);

  const messages: Message[] = [];
  /** The message that each node is, or else that it follows. */
  const places = new Map<unknown, Message | undefined>();
  for (const [index, node] of nodes.entries()) {
    const parent = places.get(node.parentId);
    const said = saidIn(node.record, thread.model, leaveOut);
    const time = times[index] ?? parent?.createdAt ?? createdAt;
    const message = said && messageAfter(parent, id, { ...said, key: node.id, createdAt: time });
    if (message) messages.push(message);
    places.set(node.id, message ?? parent);
  }

  const tree = {
    id,
    title: titleOf(thread.title, messages),
    pinned: thread.pinned,
    createdAt,
    updatedAt: messages.reduce((latest, message) => Math.max(latest, message.createdAt), createdAt),
    leafId: (places.get(leafOf(nodes, thread.rootId)) ?? messages.at(-1))?.id ?? null,
    systemPrompt: thread.systemPrompt,
    settings: settingsOf(thread, leaveOut),
    messages,
  };
  return { tree, texts: new Map() };
}

/** Until a thread has versions its lines name no parent, and each follows the last. */
function nodesOf(records: Fields[]): Node[] {
  const nodes = new Map<string, Node>();
  /** Jan has saved replies without their parent, and put the next question beside them. By their question. */
  const strays = new Map<string | null, string>();
  let previous: string | null = null;
  let question: string | null = null;
  for (const [index, record] of records.entries()) {
    const id = stringOf(record.id) || `line ${index}`;
    const given = fieldsOf(record.metadata).parentId;
    let parentId = typeof given === 'string' || given === null ? given : previous;
    if (record.role === 'user') {
      parentId = strays.get(parentId) ?? parentId;
      question = id;
    } else if (typeof given !== 'string' && question !== null) {
      parentId ??= question;
      strays.set(question, id);
    }
    // A line that is written again replaces the first.
    nodes.set(id, { id, parentId, ...nodes.get(id), record });
    previous = id;
  }
  return [...nodes.values()];
}

/** Each message names its child on show. Where it does not, that is the newest. */
function leafOf(nodes: Node[], rootId: unknown): string | undefined {
  const children = Map.groupBy(nodes, ({ parentId }) => parentId);
  let leaf: Node | undefined;
  for (let versions = children.get(null); versions; versions = leaf && children.get(leaf.id)) {
    const chosen = leaf ? fieldsOf(leaf.record.metadata).activeChildId : rootId;
    leaf = versions.find(({ id }) => id === chosen) ?? versions.at(-1);
  }
  return leaf?.id;
}

/** Jan lists a message's files at the end of its text, a line for each. */
const FILES_OPEN = '[ATTACHED_FILES]\n';
const FILES_CLOSE = '\n[/ATTACHED_FILES]';

/** One line of messages.jsonl. Undefined if it showed nothing. */
function saidIn(record: Fields, model: string | null, leaveOut: LeaveOut): Said | undefined {
  const metadata = fieldsOf(record.metadata);
  if (record.role !== 'user' && record.role !== 'assistant') {
    leaveOut(record.role === 'tool' ? 'tools' : record.role === 'system' ? 'instructions' : 'unknown');
    return undefined;
  }
  listOf(metadata.tool_calls).forEach(() => leaveOut('tools'));
  const parts = [record.content].flat();
  const isThought = (part: unknown): boolean => fieldsOf(part).type === 'reasoning';
  const images: FoundImage[] = [];
  const texts = parts.filter((part) => !isThought(part)).map((part) => textIn(part, images, leaveOut));

  if (record.role === 'user') {
    const content = joined(texts.map((text) => withoutFileList(text, leaveOut)));
    return content ? { role: 'user', content, reasoning: '', images, model: null } : undefined;
  }
  const thoughts = parts.filter(isThought).map((part) => textIn(part, images, leaveOut));
  const { content, reasoning } = replyOf(texts, thoughts);
  const error = stringOf(metadata.error) || (record.status === 'error' ? content || 'It failed in Jan.' : '');
  // Older versions write the error in place of the reply, and no model should read it as one.
  if (error)
    return {
      role: 'assistant',
      content: content === error ? '' : content,
      reasoning,
      images,
      model,
      status: 'failed',
      error,
    };
  if (content + reasoning === '') return undefined;
  const isStopped = record.status === 'stopped' || record.status === 'pending';
  const status = isStopped ? 'stopped' : metadata.finishReason === 'length' ? 'length' : 'complete';
  return { role: 'assistant', content, reasoning, images, model, status };
}

function textIn(part: unknown, images: FoundImage[], leaveOut: LeaveOut): string {
  const { type, text = part, image_url: image } = fieldsOf(part);
  const { value = text, name, annotations } = fieldsOf(text);
  if (type === 'image' || type === 'image_url')
    return joined([imageAt(fieldsOf(image).url ?? listOf(annotations)[0], name, images), stringOf(value)]);
  if (type === 'pdf') return joined([fileLeftOut(stringOf(name), leaveOut), stringOf(value)]);
  if (typeof value === 'string') return value;
  leaveOut(type === 'tool_call' ? 'tools' : /audio|video/.test(stringOf(type)) ? 'recordings' : 'fields');
  return '';
}

function withoutFileList(text: string, leaveOut: LeaveOut): string {
  const start = text.lastIndexOf(FILES_OPEN);
  if (start < 0 || !text.endsWith(FILES_CLOSE)) return text;
  const files = text
    .slice(start + FILES_OPEN.length, -FILES_CLOSE.length)
    .split('\n')
    .map((line) => /, name: (.*)/s.exec(line)?.[1]?.split(/, (?:type|size|chunks): /)[0] ?? '')
    .map((name) => fileLeftOut(name, leaveOut));
  return joined([...files, text.slice(0, start).trimEnd()]);
}
