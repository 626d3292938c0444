import type { Picture } from '../../../contract/images.ts';
import { appendParts, type Part } from '../../../contract/parts.ts';
import { readPicture } from '../../images/read-picture.ts';
import { RequestError } from '../../inference/request-error.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { hasPicture, insertPicture, releasePicture } from '../../store/tables/pictures.ts';
import { stringOf, type Fields } from './fields.ts';
import type { FoundChat, LeaveOut } from './found-chat.ts';
import type { ImageFiles } from './image-files.ts';
import { IMAGE_LEFT_OUT } from './said.ts';

const DATA_URL = /^data:[^,]*;base64,/;

/** Stores the pictures of one import as it meets them, each ahead of the first chat that names it. */
export class FoundPictures {
  readonly #database: Database;
  readonly #signal: AbortSignal;
  /** The hashes here of the pictures in Gesso's own files, by their hashes there. */
  readonly #hashes = new Map<unknown, string>();
  readonly #added: string[] = [];

  constructor(database: Database, signal: AbortSignal) {
    this.#database = database;
    this.#signal = signal;
  }

  /** Takes a picture of Gesso's own export. It is read as any image is, since the file may have been changed. */
  async add({ hash, data }: Fields, leaveOut: LeaveOut): Promise<void> {
    const stored = await this.#store(Buffer.from(stringOf(data), 'base64'));
    if (stored === undefined) leaveOut('images');
    else this.#hashes.set(hash, stored);
  }

  /** For a chat of Gesso's own. */
  rename({ tree }: FoundChat): void {
    for (const part of tree.messages.flatMap(({ parts }) => parts))
      if (part.type === 'image') part.hash = this.#hashes.get(part.hash) ?? part.hash;
  }

  /** The hash of another app's image, if it can be found and read. */
  async find(source: string, files: ImageFiles): Promise<string | undefined> {
    const isInline = DATA_URL.test(source);
    const bytes = isInline ? Buffer.from(source.replace(DATA_URL, ''), 'base64') : await files(source);
    return bytes && this.#store(bytes);
  }

  /** At the end of each file. What no stored message has come to name is then erased. */
  release(): void {
    for (const hash of this.#added.splice(0)) releasePicture(this.#database, hash);
  }

  async #store(bytes: Uint8Array): Promise<string | undefined> {
    let picture: Picture;
    try {
      picture = await readPicture(bytes, 'An image', this.#signal);
    } catch (error) {
      if (error instanceof RequestError) return undefined;
      throw error;
    }
    if (!hasPicture(this.#database, picture.hash)) {
      insertPicture(this.#database, picture);
      this.#added.push(picture.hash);
    }
    return picture.hash;
  }
}

/** Gives each image of another app's chat its hash. One that has none is counted, and words take its place. */
export async function placeImages(
  { tree }: FoundChat,
  find: (source: string) => Promise<string | undefined> | undefined,
  leaveOut: LeaveOut,
): Promise<void> {
  for (const message of tree.messages) {
    if (!message.parts.some(({ type }) => type === 'image')) continue;
    const parts: Part[] = [];
    for (const part of message.parts) {
      const hash = part.type === 'image' ? await find(part.hash) : undefined;
      if (part.type !== 'image') parts.push(part);
      else if (hash !== undefined) parts.push({ ...part, hash });
      else {
        leaveOut('images');
        parts.push({ type: 'text', text: IMAGE_LEFT_OUT });
      }
    }
    message.parts = withoutGaps(appendParts([], parts));
  }
}

/** Blank lines set an image off from the text. They stay only between two stretches of text. */
function withoutGaps(parts: Part[]): Part[] {
  let isFirst = true;
  const tidy = parts.map((part, index) => {
    if (part.type !== 'text') return part;
    let { text } = part;
    if (parts[index + 1]?.type === 'image') text = text.replace(/\n\n$/, '');
    if (isFirst && parts[index - 1]?.type === 'image') text = text.replace(/^\n\n/, '');
    isFirst &&= text === '';
    return { ...part, text };
  });
  return appendParts([], tidy);
}
