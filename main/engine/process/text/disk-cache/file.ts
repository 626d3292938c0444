// A file of the prompt cache: a signature, the header's length, the header, and then its parts, end to end.
import { open, writeFile, type FileHandle } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { z } from 'zod';
import { statesOf, type Snapshot } from '../../jobs/snapshot.ts';
import type { Spans } from '../../jobs/spans.ts';

const SIGNATURE = 'GessoKV2';
const PREAMBLE_BYTES = SIGNATURE.length + 2 * Uint32Array.BYTES_PER_ELEMENT;
/** The text thread gets a turn after each chunk, so that replies go on streaming. */
const CHUNK_BYTES = 4 << 20;

const count = z.int().min(0);
const partSchema = z.object({ bytes: count, checksum: count });
type Part = z.infer<typeof partSchema>;

const headerSchema = z.object({
  /** The model's file, a digest of everything that the state depends on, and the cap that the model had. */
  model: z.object({
    path: z.string(),
    fingerprint: z.string(),
    capBytes: z.number(),
  }),
  origin: z.enum(['app', 'api']),
  turnBoundary: count,
  tokens: partSchema,
  media: z.array(z.object({ start: count, hash: z.string(), cells: count, positions: count })).default([]),
  state: partSchema,
  checkpoints: z.array(partSchema.extend({ length: count })).nullable(),
  draftState: partSchema.optional(),
  picture: z.string().optional(),
});

export type Header = z.infer<typeof headerSchema>;

/** What is read of a file to tell whether the rest is worth reading. */
export interface Summary extends Spans<Int32Array<ArrayBuffer>> {
  header: Header;
}

async function describe(bytes: Uint8Array): Promise<Part> {
  let checksum = 0;
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    checksum = crc32(bytes.subarray(start, start + CHUNK_BYTES), checksum);
    await new Promise(setImmediate);
  }
  return { bytes: bytes.length, checksum };
}

export async function writeSnapshot(path: string, model: Header['model'], snapshot: Snapshot): Promise<void> {
  const { origin = 'app', turnBoundary, state, checkpoints, draftState, picture } = snapshot;
  const tokens = new Uint8Array(snapshot.tokens.buffer);
  const header: Header = {
    model,
    origin,
    turnBoundary,
    tokens: await describe(tokens),
    media: [...snapshot.media],
    state: await describe(state),
    checkpoints:
      checkpoints &&
      (await Promise.all(
        checkpoints.map(async ({ length, state }) => ({ length, ...(await describe(state)) })),
      )),
    draftState: draftState && (await describe(draftState)),
    picture,
  };
  const json = Buffer.from(JSON.stringify(header));
  const preamble = Buffer.alloc(PREAMBLE_BYTES, SIGNATURE);
  preamble.writeUInt32LE(crc32(json), preamble.writeUInt32LE(json.length, SIGNATURE.length));
  await writeFile(path, [preamble, json, tokens, ...statesOf(snapshot)], { mode: 0o600, flag: 'wx' });
}

type ReadPart = (part: { bytes: number; checksum?: number }) => Promise<Uint8Array<ArrayBuffer>>;

/** Reads a file's parts in turn. llama.cpp may abort on a state that is not as it wrote it, so each is checked. */
async function partsOf(file: FileHandle): Promise<ReadPart> {
  let { size: left } = await file.stat();
  return async ({ bytes, checksum }) => {
    if (bytes > left) throw new Error('it is cut short');
    left -= bytes;
    const data = new Uint8Array(bytes);
    let sum = 0;
    for (let start = 0; start < bytes;) {
      const chunk = data.subarray(start, start + CHUNK_BYTES);
      const { bytesRead } = await file.read(chunk, 0, chunk.length, null);
      if (bytesRead === 0) throw new Error('it is cut short');
      sum = crc32(chunk.subarray(0, bytesRead), sum);
      start += bytesRead;
    }
    if (checksum !== undefined && sum !== checksum) throw new Error('its checksum is wrong');
    return data;
  };
}

async function summaryFrom(read: ReadPart): Promise<Summary> {
  const preamble = Buffer.from((await read({ bytes: PREAMBLE_BYTES })).buffer);
  if (preamble.toString('latin1', 0, SIGNATURE.length) !== SIGNATURE)
    throw new Error('it is in another format');
  const bytes = preamble.readUInt32LE(SIGNATURE.length);
  const json = await read({ bytes, checksum: preamble.readUInt32LE(SIGNATURE.length + 4) });
  const header = headerSchema.parse(JSON.parse(Buffer.from(json).toString()));
  return { header, media: header.media, tokens: new Int32Array((await read(header.tokens)).buffer) };
}

export async function readSummary(path: string): Promise<Summary> {
  await using file = await open(path);
  return await summaryFrom(await partsOf(file));
}

export async function readSnapshot(path: string): Promise<Snapshot> {
  await using file = await open(path);
  const read = await partsOf(file);
  const { header, ...spans } = await summaryFrom(read);
  const state = await read(header.state);
  const checkpoints = [];
  for (const part of header.checkpoints ?? [])
    checkpoints.push({ length: part.length, state: await read(part) });
  return {
    ...spans,
    turnBoundary: header.turnBoundary,
    state,
    checkpoints: header.checkpoints && checkpoints,
    draftState: header.draftState && (await read(header.draftState)),
  };
}
