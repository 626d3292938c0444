import { posix } from 'node:path';
import { draftTraitsOf, type DraftTraits } from '../../gguf/drafters.ts';
import { HeaderError, headerIn, type GgufHeader } from '../../gguf/header.ts';
import type { HubClient } from './client.ts';
import { TransientError } from './failures.ts';
import type { HubFile } from './snapshot.ts';
import { findVariants, samplesInDoubt, type HubGguf, type Variant } from './variants.ts';

/** A split model's later parts have headers of a few kilobytes, and the largest vocabularies take about 15 MB. */
const PREFIX_BYTES = [1, 4, 8, 16, 64].map((mebibytes) => mebibytes << 20);

interface RemoteHeader extends GgufHeader {
  /** The start of the file, up to its weights. */
  prefix: Uint8Array;
}

export interface RemoteGguf {
  headers: RemoteHeader[];
  drafting: DraftTraits;
}

async function readRange(hub: HubClient, file: HubFile, start: number, end: number): Promise<Buffer> {
  const range = `bytes=${start}-${end - 1}`;
  const response = await hub.get(file.url, { 'accept-encoding': 'identity', range });
  // A server that ignores the range sends the whole file, of which no more is taken than is needed.
  const offset = response.status === 206 ? start : 0;
  const chunks: Uint8Array[] = [];
  let position = offset;
  for await (const chunk of hub.body(response)) {
    chunks.push(chunk);
    position += chunk.length;
    if (position >= end) return Buffer.concat(chunks).subarray(start - offset, end - offset);
  }
  throw new TransientError(`The header of ${file.path} ended early. Try again.`);
}

/** Reads the header of a GGUF on the hub by range requests, each going on from the last. */
async function readRemoteHeader(hub: HubClient, file: HubFile): Promise<RemoteHeader> {
  if (file.bytes === 0) throw new HeaderError('is empty.');
  let prefix = Buffer.alloc(0);
  for (const length of PREFIX_BYTES) {
    const more = await hub.persist(() => readRange(hub, file, prefix.length, Math.min(length, file.bytes)));
    prefix = Buffer.concat([prefix, more]);
    if (prefix.toString('latin1', 0, 4) !== 'GGUF') throw new HeaderError('is not a GGUF file.');
    const header = headerIn(prefix, file.bytes);
    if (header) return { ...header, prefix: prefix.subarray(0, header.dataOffset) };
  }
  throw new HeaderError('has a longer header than any model has.');
}

/** The headers of a GGUF's parts, in order, or else a sentence that says why they cannot be read. */
export async function readRemoteHeaders(
  hub: HubClient,
  { path, files }: HubGguf,
): Promise<RemoteGguf | string> {
  try {
    const headers: RemoteHeader[] = [];
    for (const file of files.toSorted((one, other) => one.path.localeCompare(other.path)))
      headers.push(await readRemoteHeader(hub, file));
    return { headers, drafting: draftTraitsOf(headers) };
  } catch (error) {
    if (!(error instanceof HeaderError)) throw error;
    // Its advice is for a file on the disk.
    return `${posix.basename(path)} ${error.message.split(/(?<=\.) /)[0] ?? ''}`;
  }
}

/** The models among a repository's files. Where a name and a size leave it in doubt, the header decides. */
export async function readVariants(hub: HubClient, files: HubFile[]): Promise<Variant[]> {
  const confirmed: HubGguf[] = [];
  for (const sample of samplesInDoubt(files)) {
    const read = await readRemoteHeaders(hub, sample);
    if (typeof read !== 'string' && read.drafting.kind === 'model') confirmed.push(sample);
  }
  return findVariants(files, confirmed);
}
