import type { Message } from '../../../contract/chats.ts';
import type { SettingsPatch } from '../../../contract/settings.ts';
import type { Absence, Overview, Preview, Step, TraceStorage } from '../../../contract/traces.ts';
import type { Activity } from '../../activity/activity.ts';
import type { Chats } from '../chats/chats.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { eraseTraces, traceBytes } from '../../store/tables/traces.ts';
import { absenceOf } from './absence.ts';
import { beginningAt } from './beginnings.ts';
import { TRACE_BUDGET } from './keeping.ts';
import { previewOf, recordedPreview, replayInput } from './replay.ts';
import { Replayer } from './replayer.ts';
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

/** What the token inspector asks. A trace is read only here, when it is looked at. */
export class Traces {
  readonly #options: TracesOptions;
  readonly #replayer: Replayer;
  /** The user moves along one reply, a token at a time. */
  #latest: { messageId: string; trace: Trace } | undefined;

  constructor(options: TracesOptions) {
    this.#options = options;
    this.#replayer = new Replayer(options.activity);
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
    return recorded ?? previewOf(await this.#replayer.replay(replayInput(source, place.index, settings)));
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

  close(): Promise<void> {
    return this.#replayer.release();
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
