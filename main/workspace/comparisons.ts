import { randomUUID } from 'node:crypto';
import type { Comparison, ComparisonRequest, Contender, Side } from '../../contract/compare.ts';
import { resolveSettings } from '../../contract/settings.ts';
import { inTransaction } from '../store/sqlite/database.ts';
import { insertTree } from '../store/tables/chat-trees.ts';
import { newMessage } from '../store/tables/messages.ts';
import { messageOf } from '../support/errors.ts';
import { Live } from '../support/live.ts';
import type { Chats } from './chats/chats.ts';
import { questionParts } from './chats/prompt.ts';
import { chatTitle } from './chats/title.ts';
import { isTracing, keepTrace } from './chats/tracing.ts';
import { Turn } from './chats/turn.ts';
import { endEarly } from './works/recording.ts';
import type { WorksOptions } from './works/works.ts';

interface ComparisonsOptions extends WorksOptions {
  chats: Pick<Chats, 'refresh'>;
}

interface Run extends ComparisonRequest {
  id: string;
  turns: [Turn, Turn];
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
    const { database, presets } = this.#options;
    const { text, attached = [], contenders, seed } = request;
    if (text.trim() === '' && attached.length === 0)
      throw new Error('The prompt is empty. Type something to compare on.');
    // A seed would otherwise have each reply run alone, one after the other.
    const settings = seed === null ? {} : { seed: resolveSettings({ seed }).seed, reproducible: false };
    const id = randomUUID();
    const parts = questionParts(database, text, attached);
    const question = newMessage({ role: 'user', parts });
    // The prompt stays off the disk, where no chat's erasure would reach it.
    const options = { owner: id, ephemeral: true, trace: isTracing(database), rewritable: true };
    const turnOf = (contender: Contender): Turn => {
      const resolved = presets.resolve({ ...contender, audience: 'app', overrides: { settings } });
      return new Turn(this.#options, resolved, [question], options);
    };
    const turns: Run['turns'] = [turnOf(contenders[0]), turnOf(contenders[1])];

    this.stop();
    const run = (this.#run = { ...request, id, turns, stopping: new AbortController() });
    const publish = (): void => {
      if (this.#run === run)
        this.latest.set({ id, question: parts, replies: [{ ...turns[0].row }, { ...turns[1].row }] });
    };
    publish();
    for (const turn of turns) {
      // A failure becomes that reply's error, and leaves the other side alone.
      turn.run(run.stopping.signal, publish).catch((error: unknown) => {
        if (endEarly(turn, 'failed', messageOf(error))) publish();
      });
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
    const turn = run.turns[side];
    const reply = turn.row;
    if (reply.status === 'streaming')
      throw new Error('That reply is still being written. Stop it, or wait for it.');

    // Read again, since what was attached may have been erased meanwhile.
    const parts = questionParts(database, run.text, run.attached);
    const question = newMessage({ role: 'user', parts, createdAt: reply.createdAt });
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
    keepTrace(this.#options, answer.id, turn);
    chats.refresh();
    return chat.id;
  }
}
