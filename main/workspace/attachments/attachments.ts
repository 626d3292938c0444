import type { Attachment, AttachmentCost } from '../../../contract/attachments.ts';
import type { ChatOptions } from '../../../contract/chats.ts';
import type { Presets } from '../../settings/presets/presets.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { derivedId } from '../../support/derived-id.ts';
import { messageOf } from '../../support/errors.ts';
import { framed } from '../chats/turn.ts';
import { costOf, type Counter } from './cost.ts';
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
