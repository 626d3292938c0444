import type { Message } from '../../../contract/chats.ts';
import { formatBytes } from '../../../contract/format.ts';
import type { SettingsPatch } from '../../../contract/settings.ts';
import type { Absence, Overview, Preview, Step, TraceStorage } from '../../../contract/traces.ts';
import type { Activity } from '../../activity/activity.ts';
import { SpareProcess } from '../../engine/supervisor/engine-process.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { eraseTraces, traceBytes, type Loss } from '../../store/tables/traces.ts';
import type { Chats } from '../chats/chats.ts';
import { beginningAt, TRACE_BUDGET } from '../chats/tracing.ts';
import { previewOf, recordedPreview, replayInput } from './replay.ts';
import { Trace } from './trace.ts';

interface TracesOptions {
  database: Database;
  activity: Activity;
  chats: Pick<Chats, 'message' | 'regenerate'>;
}

interface Reply {
  chatId: string;
  messageId: string;
}

/** One token of a reply. */
interface Place extends Reply {
  index: number;
}

function present<Answer extends object>(answer: Answer | Absence): Answer {
  if ('absence' in answer) throw new Error(answer.absence);
  return answer;
}

const IDLE_MS = 120_000;

/** What the token inspector asks. A trace is read only here, when it is looked at. */
export class Traces {
  readonly #options: TracesOptions;
  /** Main cannot load the sampler, so steps are replayed in an engine process with no model, which leaves when idle. */
  readonly #process: SpareProcess;
  #idleTimer: NodeJS.Timeout | undefined;
  /** The user moves along one reply, a token at a time. */
  #latest: { messageId: string; trace: Trace } | undefined;

  constructor(options: TracesOptions) {
    this.#options = options;
    this.#process = new SpareProcess(options.activity);
  }

  overview(reply: Reply): Overview | Absence {
    this.#latest = undefined;
    const trace = this.#open(reply);
    return trace instanceof Trace ? trace.overview() : trace;
  }

  step(place: Place): Step | Absence {
    const trace = this.#open(place);
    return trace instanceof Trace ? trace.step(place.index) : trace;
  }

  /** What other settings would have done at a token. */
  async preview(place: Place, settings: SettingsPatch): Promise<Preview> {
    const source = present(present(this.#open(place)).source(place.index));
    const recorded = recordedPreview(source, settings);
    if (recorded) return recorded;
    const input = replayInput(source, place.index, settings);
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => void this.close(), IDLE_MS).unref();
    return previewOf(await this.#process.running().ask('replay', input));
  }

  /** Has the reply's own model go on from one of a step's alternatives. Returns the new version's id. */
  branch(place: Place, token: number): string {
    const trace = present(this.#open(place));
    if (!present(trace.step(place.index)).alternatives.some((other) => other.token === token)) {
      throw new Error(`Token ${token} is not among the alternatives at that place.`);
    }
    const message = this.#message(place);
    const beginning = beginningAt(message, trace.stored, place.index, token);
    return this.#options.chats.regenerate(place.chatId, message.id, message.model ?? '', beginning);
  }

  storage(): TraceStorage {
    return { bytes: traceBytes(this.#options.database), budget: TRACE_BUDGET };
  }

  erase(): void {
    this.#latest = undefined;
    eraseTraces(this.#options.database);
  }

  /** Ends the process that replays steps. The next preview starts another. */
  close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    return this.#process.stop('The preview was cancelled.');
  }

  #message({ chatId, messageId }: Reply): Message {
    return this.#options.chats.message(chatId, messageId);
  }

  #open(reply: Reply): Trace | Absence {
    const message = this.#message(reply);
    if (this.#latest?.messageId === message.id) return this.#latest.trace;
    const trace = Trace.open(this.#options.database, message.id);
    if (!(trace instanceof Trace)) return absenceOf(message, trace);
    this.#latest = { messageId: message.id, trace };
    return trace;
  }
}

const LOSSES: Record<Loss, string> = {
  off: 'Traces were switched off when this reply was written. The switch is at the end of the Sampling panel.',
  remote: 'A remote engine wrote this reply, and its logits stayed there.',
  evicted: `This reply’s trace made room for newer ones. Gesso keeps the latest ${formatBytes(TRACE_BUDGET)}.`,
  erased: 'This reply’s trace was erased.',
  damaged: 'This reply’s trace is damaged.',
};

function causeOf({ role, status, edited, canvasSettings, settings, usage }: Message): string {
  if (role === 'user') return 'Only a reply has tokens to inspect.';
  if (status === 'streaming') return 'A reply can be inspected once it has ended.';
  if (edited) return 'This version was edited by hand, so no tokens were drawn for it.';
  if (canvasSettings)
    return 'A diffusion model wrote this reply all at once. A canvas shows how it does that.';
  if (settings && !usage) return 'This reply was interrupted before its trace could be kept.';
  return 'This reply was imported, or written before Gesso kept traces.';
}

/** Why a message cannot be inspected. */
function absenceOf(message: Message, loss: Loss | undefined): Absence {
  return { absence: loss ? LOSSES[loss] : causeOf(message) };
}
