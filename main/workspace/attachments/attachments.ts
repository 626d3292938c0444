import type { Attachment, AttachmentCost } from '../../../contract/attachments.ts';
import type { ChatOptions } from '../../../contract/chats.ts';
import { textMessage } from '../../inference/generation.ts';
import type { Inference } from '../../inference/inference.ts';
import type { Presets } from '../../settings/presets/presets.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { derivedId } from '../../support/derived-id.ts';
import { messageOf } from '../../support/errors.ts';
import { framed, promptMessages } from '../chats/turn.ts';
import { readFile } from './read-file.ts';
import * as store from '../../store/tables/attachments.ts';

interface Options {
  database: Database;
  inference: Counter;
  presets: Pick<Presets, 'resolve'>;
}

/** The files that go with messages. */
export class Attachments {
  readonly #options: Options;
  readonly #closing = new AbortController();

  constructor(options: Options) {
    this.#options = options;
  }

  async add(name: string, bytes: Uint8Array, signal?: AbortSignal): Promise<Attachment> {
    try {
      const stop = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
      const { text, ...found } = await readFile(bytes, stop);
      const attachment = { id: derivedId(name, text), name, bytes: bytes.length, ...found };
      store.insertAttachment(this.#options.database, attachment, text);
      return attachment;
    } catch (error) {
      throw new Error(`${name} was not attached. ${messageOf(error)}`, { cause: error });
    }
  }

  text(id: string): string {
    return store.readAttachedText(this.#options.database, id);
  }

  /** Resolved as a reply is, so that the model that is loaded for counting is the one that answers. */
  async cost(
    ids: string[],
    model: string,
    { preset, systemPrompt }: Pick<ChatOptions, 'preset' | 'systemPrompt'>,
    signal?: AbortSignal,
  ): Promise<AttachmentCost> {
    const { database, inference, presets } = this.#options;
    const overrides = { systemPrompt: systemPrompt || undefined };
    const resolution = presets.resolve({ model, audience: 'app', preset, overrides });
    const files = new Map(
      store.readFiles(database, ids).map(({ id, name }) => [id, framed(name, this.text(id))]),
    );
    return costOf(inference, resolution, files, signal);
  }

  /** Ends any reading of a PDF. */
  close(): void {
    this.#closing.abort();
  }
}

type Counter = Pick<Inference, 'countTokens' | 'load'>;

/** Between what prose and what code come to. */
const BYTES_PER_TOKEN = 3.5;
/** Past this many characters for each token of the context, counting would only hold up other replies. */
const HOPELESS = 32;
/** Stands for the question, so that the template is rendered the same with a file and without. */
const QUESTION = '?';

/** What each file adds to a prompt. `files` maps ids to text as the model reads it. */
export async function costOf(
  inference: Counter,
  resolution: Resolution,
  files: Map<string, string>,
  signal?: AbortSignal,
): Promise<AttachmentCost> {
  const { model, systemPrompt, settings } = resolution;
  const estimates = Object.fromEntries(
    [...files].map(([id, text]) => [id, { tokens: estimate(text), exact: false }]),
  );
  const placement = await inference.load(model).catch(() => null);
  if (!placement) {
    const length = model.kind === 'remote' ? model.remote.contextLength : null;
    return {
      files: estimates,
      room: length === null ? null : length - estimate(systemPrompt),
      caveat: model.kind === 'remote' ? 'the model is on another machine' : 'the model could not be loaded',
    };
  }

  const count = (text: string): Promise<number> => {
    const messages = promptMessages(systemPrompt, [textMessage('user', text + QUESTION)]);
    return inference.countTokens(model, { messages, settings }, signal);
  };
  const bare = await count('');
  const cost: AttachmentCost = { files: estimates, room: placement.contextLength - bare, caveat: null };
  for (const [id, text] of files) {
    if (text.length > placement.contextLength * HOPELESS) cost.caveat = 'there is too much text to count';
    else cost.files[id] = { tokens: (await count(text)) - bare, exact: true };
  }
  return cost;
}

function estimate(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
