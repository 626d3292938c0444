import type { Attached, AttachmentCost, Reference } from '../../../contract/attachments.ts';
import type { ChatOptions } from '../../../contract/chats.ts';
import type { Picture } from '../../../contract/images.ts';
import { appendParts, partsOf, textParts, type Part } from '../../../contract/parts.ts';
import { imageRefusal } from '../../inference/generation.ts';
import type { Inference } from '../../inference/inference.ts';
import type { Presets } from '../../settings/presets/presets.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import { findPicture, insertPicture, PICTURE_GONE } from '../../store/tables/pictures.ts';
import { derivedId } from '../../support/derived-id.ts';
import { messageOf } from '../../support/errors.ts';
import { framed, promptMessages } from '../chats/prompt.ts';
import { imageName, readFile } from './read-file.ts';
import * as store from '../../store/tables/attachments.ts';

interface Options {
  database: Database;
  inference: Counter;
  presets: Pick<Presets, 'resolve'>;
}

/** The files and images that go with messages. */
export class Attachments {
  readonly #options: Options;
  readonly #closing = new AbortController();

  constructor(options: Options) {
    this.#options = options;
  }

  /** A scan gives an image for each of its pages, and any other file one thing. */
  async add(name: string, bytes: Uint8Array, signal?: AbortSignal): Promise<Attached[]> {
    const { database } = this.#options;
    try {
      const stop = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
      const file = await readFile(bytes, stop, name);
      if ('pictures' in file) {
        inTransaction(database, () => file.pictures.forEach((picture) => insertPicture(database, picture)));
        return file.pictures.map(({ hash, width, height }, index) => ({
          hash,
          name: imageName(name, file, index),
          width,
          height,
          notes: file.notes,
        }));
      }
      const { text, ...found } = file;
      const attachment = { id: derivedId(name, text), name, bytes: bytes.length, ...found };
      store.insertAttachment(database, attachment, text);
      return [attachment];
    } catch (error) {
      throw new Error(`${name} was not attached. ${messageOf(error)}`, { cause: error });
    }
  }

  text(id: string): string {
    return store.readAttachedText(this.#options.database, id);
  }

  picture(hash: string): Picture {
    const picture = findPicture(this.#options.database, hash);
    if (!picture) throw new Error(PICTURE_GONE);
    return picture;
  }

  /** Resolved as a reply is, so that the model that is loaded for counting is the one that answers. */
  async cost(
    attached: Reference[],
    model: string,
    { preset, systemPrompt }: Pick<ChatOptions, 'preset' | 'systemPrompt'>,
    signal?: AbortSignal,
  ): Promise<AttachmentCost> {
    const { database, inference, presets } = this.#options;
    const overrides = { systemPrompt: systemPrompt || undefined };
    const resolution = presets.resolve({ model, audience: 'app', preset, overrides });
    const parts = store.readAttached(database, attached);
    const files = new Map(partsOf(parts, 'file').map(({ id, name }) => [id, framed(name, this.text(id))]));
    const pictures = partsOf(parts, 'image').map(({ hash }) => this.picture(hash));
    return costOf(inference, resolution, files, pictures, signal);
  }

  /** Ends any reading of a file. */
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

/** What each file and picture adds to a prompt. `files` maps ids to text as the model reads it. */
export async function costOf(
  inference: Counter,
  resolution: Resolution,
  files: Map<string, string>,
  pictures: Picture[] = [],
  signal?: AbortSignal,
): Promise<AttachmentCost> {
  const { model, systemPrompt, settings } = resolution;
  // What a picture costs differs twentyfold between models, so it has no estimate.
  const estimates: AttachmentCost['files'] = Object.fromEntries(pictures.map(({ hash }) => [hash, null]));
  for (const [id, text] of files) estimates[id] = { tokens: estimate(text), exact: false };
  const seen = imageRefusal(model) ? [] : pictures;
  if (files.size + seen.length === 0) return { files: estimates, room: null, caveat: null };
  const placement = await inference.load(model).catch(() => null);
  if (!placement) {
    const length = model.kind === 'remote' ? model.remote.contextLength : null;
    return {
      files: estimates,
      room: length === null ? null : length - estimate(systemPrompt),
      caveat: model.kind === 'remote' ? 'the model is on another machine' : 'the model could not be loaded',
    };
  }

  const count = (attached: Part[], picture?: Picture): Promise<number> => {
    const parts = appendParts(attached, textParts(QUESTION));
    const messages = promptMessages(systemPrompt, [{ role: 'user', parts }]);
    return inference.countTokens(model, { messages, settings, pictures: picture && [picture] }, signal);
  };
  const bare = await count([]);
  const cost: AttachmentCost = { files: estimates, room: placement.contextLength - bare, caveat: null };
  for (const [id, text] of files) {
    if (text.length > placement.contextLength * HOPELESS) cost.caveat = 'there is too much text to count';
    else cost.files[id] = { tokens: (await count(textParts(text))) - bare, exact: true };
  }
  for (const picture of seen) {
    const tokens = await count([{ type: 'image', hash: picture.hash, name: 'The image' }], picture);
    cost.files[picture.hash] = { tokens: tokens - bare, exact: true };
  }
  return cost;
}

function estimate(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
