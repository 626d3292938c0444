import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { fromRandomAccessReaderPromise, RandomAccessReader, type Entry, type ZipFile } from 'yauzl';
import { MAX_IMAGE_BYTES } from '../../../contract/images.ts';
import { imageFilesAmong, imageFilesNear, type ImageFiles } from './image-files.ts';
import { CONVERSATIONS, NO_CHAT_FILES, OTHER_APPS_CHATS, type Source } from './sources.ts';

/** One JSON file: a source, or an entry of one that is an archive. */
export interface JsonFile {
  name: string;
  size: number;
  chunks: () => AsyncIterable<Uint8Array>;
  images: ImageFiles;
}

const BLOCK_BYTES = 2 ** 20;

class UnreadableError extends Error {}

/** Reads whole blocks and keeps the last, since a read may be a round trip and a zip's index takes thousands. */
class BlockReader extends RandomAccessReader {
  readonly #source: Source;
  #block: { start: number; bytes: Uint8Array } | undefined;

  constructor(source: Source) {
    super();
    this.#source = source;
  }

  async *range(start: number, end: number): AsyncGenerator<Uint8Array> {
    const last = Math.min(end, this.#source.size);
    for (let from = start - (start % BLOCK_BYTES); from < last; from += BLOCK_BYTES) {
      yield (await this.#read(from)).subarray(Math.max(start - from, 0), last - from);
    }
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.range(start, end), { objectMode: false });
  }

  async #read(start: number): Promise<Uint8Array> {
    if (this.#block?.start === start) return this.#block.bytes;
    const bytes = await readUpTo(this.#source, start, start + BLOCK_BYTES);
    this.#block = { start, bytes };
    return bytes;
  }
}

async function readUpTo(source: Source, start: number, limit: number): Promise<Uint8Array> {
  const end = Math.min(limit, source.size);
  const bytes = await source.read(start, end).catch(() => undefined);
  if (bytes?.length === end - start) return bytes;
  throw new UnreadableError('It cannot be read. If it is a folder, import a .zip of it, or the files in it.');
}

/** The JSON files in a source. No bytes of a plain file are kept, since there may be thousands of files. */
export async function jsonFilesOf(source: Source): Promise<JsonFile[]> {
  const { name, size } = source;
  const isZip = size > 0 && Buffer.from(await readUpTo(source, 0, 2)).toString() === 'PK';
  if (!isZip)
    return [
      {
        name,
        size,
        chunks: () => new BlockReader(source).range(0, size),
        images: imageFilesNear(source.path),
      },
    ];

  const { zip, entries } = await index(new BlockReader(source), size).catch(damaged);
  const named = entries.filter(
    ({ fileName }) => CONVERSATIONS.test(fileName) || OTHER_APPS_CHATS.test(fileName),
  );
  const wanted =
    named.length > 0 ? named : entries.filter(({ fileName }) => /\.gesso\.json$/i.test(fileName));
  if (wanted.some((entry) => entry.isEncrypted()))
    throw new Error('It is locked with a password. Unzip it first.');
  if (wanted.length === 0) {
    const inner = entries.find(({ fileName }) => /conversations[^/]*\.zip$/i.test(fileName));
    throw new Error(inner ? `Unzip it, and import ${inner.fileName}.` : `It holds ${NO_CHAT_FILES}`);
  }
  const images = imageFilesAmong(() =>
    entries
      .filter(({ uncompressedSize }) => uncompressedSize <= MAX_IMAGE_BYTES)
      .map((entry) => [entry.fileName, () => buffer(unpacked(zip, entry))]),
  );
  return wanted.map((entry) => ({
    name: `${entry.fileName} in ${name}`,
    size: entry.uncompressedSize,
    chunks: () => unpacked(zip, entry),
    images,
  }));
}

async function index(reader: BlockReader, size: number): Promise<{ zip: ZipFile; entries: Entry[] }> {
  const zip = await fromRandomAccessReaderPromise(reader, size, { lazyEntries: true, autoClose: false });
  const entries = await Array.fromAsync(zip.eachEntry());
  return { zip, entries: entries.filter(({ fileName }) => !fileName.startsWith('__MACOSX/')) };
}

async function* unpacked(zip: ZipFile, entry: Entry): AsyncGenerator<Uint8Array> {
  try {
    yield* (await zip.openReadStreamPromise(entry)) as AsyncIterable<Uint8Array>;
  } catch (error) {
    damaged(error);
  }
}

function damaged(error: unknown): never {
  if (error instanceof UnreadableError) throw error;
  throw new Error('The archive is damaged or cut short. Download it again.', { cause: error });
}
