import { randomUUID } from 'node:crypto';
import type { Reference } from '../../../contract/attachments.ts';
import { mergeFrames } from '../../../contract/canvas.ts';
import type {
  Chat,
  ChatEvent,
  ChatOptions,
  ContextUse,
  Message,
  ReplyEvent,
} from '../../../contract/chats.ts';
import { appendParts, textParts } from '../../../contract/parts.ts';
import type { GenerationEvent } from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { inTransaction } from '../../store/sqlite/database.ts';
import { readAttached } from '../../store/tables/attachments.ts';
import { leaveBranch, showBranch } from '../../store/tables/branches.ts';
import {
  appendMessage,
  newMessage,
  readBranch,
  readChat,
  readMessage,
  readPage,
  updateMessage,
} from '../../store/tables/messages.ts';
import { Outline } from '../../store/tables/outline.ts';
import { Works, type WorkKind, type WorksOptions } from '../works/works.ts';
import { contextUse, type Counter } from './context.ts';
import { questionParts, type Beginning } from './prompt.ts';
import { Search } from './search.ts';
import { chatTitle } from './title.ts';
import { isTracing, keepTrace, wholeBeginning } from './tracing.ts';
import { Turn } from './turn.ts';
import * as store from '../../store/tables/chats.ts';

type Snapshot = Extract<ChatEvent, { type: 'snapshot' }>;

const CHATS: WorkKind<Chat, Snapshot, ReplyEvent> = {
  table: 'chats',
  progressTable: 'messages',
  noun: 'reply',
  errors: {
    gone: 'That chat no longer exists.',
    busy: 'A reply is still being written in this chat. Stop it, or wait for it.',
    busyElsewhere: 'Another Gesso process is writing a reply in this chat. Stop it there, or wait for it.',
    closing: 'Gesso is closing, so the message was not sent.',
    interrupted: 'This reply was interrupted: Gesso closed unexpectedly while writing it.',
  },
  latest: (chat) => chat.messages.at(-1),
  snapshot: (chat) => ({ type: 'snapshot', chat }),
  merge: mergeEvents,
};

/**
 * The user's conversations. Each is a tree, of which one branch is on show; while a reply is written, it is that
 * one. A finished message never changes: what would change it adds a sibling.
 */
export class Chats extends Works<Chat, Snapshot, ReplyEvent, Turn> {
  readonly search: Search;
  readonly #counter: Counter;

  constructor(options: WorksOptions & { inference: Counter }) {
    super(options, CHATS);
    this.search = new Search(options);
    this.#counter = options.inference;
  }

  /** Returns the new chat's id. */
  start(text: string, model: string, options: ChatOptions, attached: Reference[] = []): string {
    const id = randomUUID();
    this.#answer(id, model, () => {
      store.insertChat(this.options.database, { id, title: '', updatedAt: Date.now(), ...options });
      return this.#ask(this.get(id), { parts: questionParts(this.options.database, text, attached) });
    });
    return id;
  }

  send(chatId: string, text: string, model: string, attached: Reference[] = []): void {
    this.#answer(chatId, model, () => {
      this.idle(chatId);
      return this.#ask(this.get(chatId), { parts: questionParts(this.options.database, text, attached) });
    });
  }

  /** Answers the last question again. The earlier answer stays in the tree, as a sibling. */
  retry(chatId: string, model: string): void {
    this.#answer(chatId, model, () => {
      const question = this.get(chatId).messages.findLast(({ role }) => role === 'user');
      if (!question) throw new Error('This chat has no message to answer.');
      return this.#forkAfter(chatId, question.id);
    });
  }

  /** Starts another version of a reply, which may be given its beginning. Returns its id. */
  regenerate(chatId: string, messageId: string, model: string, beginning?: Beginning): string {
    const { role, parentId } = this.message(chatId, messageId);
    if (role === 'user') throw new Error('Only a reply can be written again or continued.');
    return this.#answer(chatId, model, () => this.#forkAfter(chatId, parentId), beginning);
  }

  /** Starts a version of a reply that goes on from its end. Returns its id. */
  continue(chatId: string, messageId: string, model: string): string {
    const beginning = wholeBeginning(this.options.database, this.message(chatId, messageId), model);
    return this.regenerate(chatId, messageId, model, beginning);
  }

  /** Stores a version of a message with other text, and has `model` answer it if it is a question. Returns its id. */
  edit(chatId: string, messageId: string, text: string, model?: string, attached?: Reference[]): string {
    const { database } = this.options;
    const version = versionOf(this.message(chatId, messageId), text);
    if (version.role === 'user') {
      if (attached)
        version.parts = [
          ...readAttached(database, attached),
          ...version.parts.filter(({ type }) => type !== 'file' && type !== 'image'),
        ];
      if (model === undefined) throw new Error('There is no model to answer. Add one under Models.');
      this.#answer(chatId, model, () => this.#ask(this.#forkAfter(chatId, version.parentId), version));
      return version.id;
    }
    if (attached?.length) throw new Error('Only a question can have files.');
    if (text.trim() === '') throw new Error('The reply is empty. Type something to save.');
    inTransaction(database, () => {
      this.idle(chatId);
      leaveBranch(database, chatId);
      appendMessage(database, chatId, version);
    });
    this.changed(chatId);
    return version.id;
  }

  /** Puts a message's branch on show, as it was last left. Returns how many messages come before it. */
  show(chatId: string, messageId: string): number {
    const { database } = this.options;
    this.message(chatId, messageId);
    const outline = new Outline(database, chatId);
    if (!outline.branchTo(this.glance(chatId).messages.at(-1)?.id ?? null).includes(messageId)) {
      inTransaction(database, () => {
        this.idle(chatId);
        showBranch(database, chatId, outline, messageId);
      });
      this.watchers.send(chatId, 'snapshot');
    }
    return outline.branchTo(messageId).length - 1;
  }

  /** One message, on whichever branch. */
  message(chatId: string, messageId: string): Message {
    const stored = readMessage(this.options.database, chatId, messageId);
    if (!stored) throw new Error('That message no longer exists.');
    return this.#current(stored);
  }

  /** The page that one of a chat's `earlierPages` names. */
  page(chatId: string, lastId: string): Message[] {
    this.message(chatId, lastId);
    return readPage(this.options.database, chatId, lastId).map((stored) => this.#current(stored));
  }

  /** How much of a model's context the branch on show takes. Null where that is unknown. */
  async context(chatId: string, model: string, signal?: AbortSignal): Promise<ContextUse | null> {
    const chat = this.get(chatId);
    return contextUse(
      this.options.database,
      this.#counter,
      this.#resolve(chat, model),
      chat.messages,
      signal,
    );
  }

  /** Applies from the next reply on. */
  configure(chatId: string, options: ChatOptions): void {
    store.setChatOptions(this.options.database, this.glance(chatId).id, options);
    this.watchers.send(chatId, 'snapshot');
  }

  override refresh(): void {
    super.refresh();
    this.search.indexSoon();
  }

  protected load(chatId: string, brief: boolean): Chat | undefined {
    const chat = readChat(this.options.database, chatId, brief);
    if (!chat) return undefined;
    const messages = chat.messages.map((stored) => this.#current(stored));
    const last = messages.at(-1);
    const draft = last?.status === 'streaming' ? this.writerOf(last.id)?.draft : undefined;
    return { ...chat, messages, ...(draft && { draft }) };
  }

  protected save({ row }: Turn): void {
    updateMessage(this.options.database, row);
  }

  protected hear(turn: Turn, event: GenerationEvent): ReplyEvent | undefined {
    if (event.type === 'done') keepTrace(this.options, turn.row.id, turn);
    return event.type === 'parts' || event.type === 'frame' || event.type === 'reading' ? event : undefined;
  }

  #current(stored: Message): Message {
    return { ...stored, ...this.writerOf(stored.id)?.row };
  }

  #resolve({ preset, systemPrompt, settings, canvasSettings: canvas }: Chat, model: string): Resolution {
    const overrides = { settings, canvas, systemPrompt: systemPrompt || undefined };
    return this.options.presets.resolve({ model, audience: 'app', preset, overrides });
  }

  /** Leaves the branch on show, and returns the chat as far as the message that a new branch will follow. */
  #forkAfter(chatId: string, parentId: string | null): Chat {
    const { database } = this.options;
    const chat = this.idle(chatId);
    leaveBranch(database, chatId);
    return { ...chat, messages: readBranch(database, parentId).map((stored) => this.#current(stored)) };
  }

  /**
   * Starts the answer to the chat that `prepare` returns. What `prepare` stores and the empty reply are one
   * transaction, so a question is never stored without the reply that says what became of it.
   */
  #answer(chatId: string, model: string, prepare: () => Chat, beginning?: Beginning): string {
    const { database } = this.options;
    return this.record(chatId, () => {
      const chat = prepare();
      const options = { beginning, owner: chatId, trace: isTracing(database), rewritable: true };
      const turn = new Turn(this.options, this.#resolve(chat, model), chat.messages, options);
      appendMessage(database, chatId, turn.row);
      return turn;
    });
  }

  #ask(chat: Chat, fields: Partial<Message>): Chat {
    const { database } = this.options;
    const question = newMessage({ ...fields, role: 'user', parentId: chat.messages.at(-1)?.id ?? null });
    if (question.parts.every((part) => part.type === 'text' && part.text.trim() === ''))
      throw new Error('The message is empty. Type something to send.');
    const messages = [...chat.messages, question];
    appendMessage(database, chat.id, question);
    store.giveTitle(database, chat.id, chatTitle(messages));
    return { ...chat, messages };
  }
}

/** One event that does the work of two of the same type, for a watcher that has fallen behind. */
export function mergeEvents(earlier: ReplyEvent, later: ReplyEvent): ReplyEvent {
  if (earlier.type === 'parts' && later.type === 'parts')
    return { ...later, parts: appendParts(earlier.parts, later.parts) };
  if (earlier.type === 'frame' && later.type === 'frame')
    return { ...later, frame: mergeFrames(earlier.frame, later.frame) };
  return later;
}

/** A sibling with the user's own text after its other parts. A reply keeps no claim as to how it was written. */
function versionOf(original: Message, text: string): Message {
  const { role, parentId } = original;
  const parts = [...original.parts.filter(({ type }) => type !== 'text'), ...textParts(text)];
  const kept = role === 'user' ? original : { role, parentId };
  return newMessage({ ...kept, id: randomUUID(), parts, edited: true, createdAt: Date.now() });
}
