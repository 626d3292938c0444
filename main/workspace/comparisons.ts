import { randomUUID } from 'node:crypto';
import type { Comparison, ComparisonRequest, Contender, Side } from '../../contract/compare.ts';
import { resolveSettings } from '../../contract/settings.ts';
import type { Chats } from './chats/chats.ts';
import { newMessage } from './chats/new-message.ts';
import { replyRequest } from './chats/request.ts';
import { chatTitle } from './chats/title.ts';
import type { WorksOptions } from './works/works.ts';
import { insertTree } from '../store/tables/chat-trees.ts';
import { inTransaction } from '../store/sqlite/database.ts';
import { Live } from '../support/live.ts';
import { isTracing, keepTrace } from './traces/keeping.ts';
import { Attempt } from './compare/attempt.ts';

interface ComparisonsOptions extends WorksOptions {
  chats: Pick<Chats, 'refresh'>;
}

interface Run extends ComparisonRequest {
  id: string;
  attempts: [Attempt, Attempt];
  stopping: AbortController;
}

/** Puts one prompt to two presets or two models. Only the latest comparison is held, and none is stored. */
export class Comparisons {
  readonly latest = new Live<Comparison | null>(null);
  readonly #options: ComparisonsOptions;
  #run: Run | undefined;

  constructor(options: ComparisonsOptions) {
    this.#options = options;
  }

  /** A refusal leaves the comparison before as it was. */
  start(request: ComparisonRequest): void {
    const { database, inference, presets } = this.#options;
    const { text, contenders, seed } = request;
    if (text.trim() === '') throw new Error('The prompt is empty. Type something to compare on.');
    // A seed would otherwise have each reply run alone, one after the other.
    const settings = seed === null ? {} : { seed: resolveSettings({ seed }).seed, reproducible: false };
    const attempt = (contender: Contender): Attempt =>
      new Attempt(presets.resolve({ ...contender, audience: 'app', overrides: { settings } }));
    const attempts: Run['attempts'] = [attempt(contenders[0]), attempt(contenders[1])];
    const id = randomUUID();
    const question = newMessage({ role: 'user', content: text });
    const jobs = attempts.map((side) => ({ side, asked: replyRequest(side.resolved, [question]) }));

    this.stop();
    const run = (this.#run = { ...request, id, attempts, stopping: new AbortController() });
    const publish = (): void => {
      if (this.#run === run) this.latest.set({ id, text, replies: [attempts[0].reply, attempts[1].reply] });
    };
    publish();
    for (const { side, asked } of jobs) {
      // No chat's erasure would reach its prompt on the disk.
      const owned = { ...asked, owner: id, ephemeral: true, trace: isTracing(database) };
      void side.follow(inference.generate(side.resolved.model, owned, run.stopping.signal), publish);
    }
  }

  stop(): void {
    this.#run?.stopping.abort();
  }

  /** Stores one side as a chat, with its preset and its trace. Returns the chat's id. */
  keep(id: string, side: Side): string {
    const { database, chats } = this.#options;
    const run = this.#run;
    if (run?.id !== id) throw new Error('A newer comparison has taken the place of that one.');
    const { reply, result, resolved } = run.attempts[side];
    if (reply.status === 'streaming')
      throw new Error('That reply is still being written. Stop it, or wait for it.');

    const question = newMessage({ role: 'user', content: run.text, createdAt: reply.createdAt });
    const answer = { ...reply, id: randomUUID(), parentId: question.id };
    const chat = {
      id: randomUUID(),
      title: chatTitle([question]),
      createdAt: Date.now(),
      updatedAt: Date.now(),
    };
    const options = { preset: run.contenders[side].preset, systemPrompt: '', settings: {} };
    inTransaction(database, () => {
      insertTree(database, { ...chat, ...options, leafId: answer.id, messages: [question, answer] });
    });
    if (result) keepTrace(this.#options, answer, resolved.model, result);
    chats.refresh();
    return chat.id;
  }
}
