// Clients send every picture of a conversation again with each turn, so the last ones read are remembered. Only the
// API's are: a quick answer would otherwise tell a caller that the user has attached that file to a chat.
import { subtle } from 'node:crypto';
import type { Picture } from '../../../../contract/images.ts';
import { readPicture } from '../../../images/read-picture.ts';

const MOST = { bytes: 64_000_000, pictures: 1000 };

/** By the hash of the file and the side, the longest unused first. */
const recent = new Map<string, Picture>();

export async function recallPicture(
  file: Uint8Array,
  name: string,
  signal: AbortSignal,
  side: number | undefined,
): Promise<Picture> {
  const key = `${Buffer.from(await subtle.digest('SHA-256', file)).toString('hex')} ${side}`;
  const picture = recent.get(key) ?? (await readPicture(file, name, signal, side));
  recent.delete(key);
  recent.set(key, picture);
  let bytes = recent.values().reduce((sum, kept) => sum + kept.bytes.length, 0);
  for (const [oldest, kept] of recent) {
    if (bytes <= MOST.bytes && recent.size <= MOST.pictures) break;
    recent.delete(oldest);
    bytes -= kept.bytes.length;
  }
  return picture;
}
