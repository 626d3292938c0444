// Where other apps keep the images that their chats name.
import { createReadStream } from 'node:fs';
import { glob } from 'node:fs/promises';
import { dirname, join, posix, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { MAX_IMAGE_BYTES } from '../../../contract/images.ts';

/** The bytes of the image with this id, if its file is there and can be read. */
export type ImageFiles = (id: string) => Promise<Uint8Array | undefined>;

type ListedFile = [path: string, read: () => Promise<Uint8Array>];

/** ChatGPT's file has the id and then a name of its own. LM Studio's has the id as its whole name. */
const CHATGPT_ID = /^file[-_][A-Za-z\d]+/;

/** An id is only ever looked up in the listing, so a chat cannot name a file elsewhere. */
export function imageFilesAmong(list: () => ListedFile[] | Promise<ListedFile[]>): ImageFiles {
  const index = async (): Promise<Map<string, ListedFile[1]>> =>
    new Map(
      (await list()).flatMap(([path, read]) => {
        const name = posix.basename(path.replaceAll('\\', '/'));
        return [name, CHATGPT_ID.exec(name)?.[0] ?? name].map((id) => [id, read] as const);
      }),
    );
  let byId: ReturnType<typeof index> | undefined;
  return async (id) =>
    (await (byId ??= index()))
      .get(id)?.()
      .catch(() => undefined);
}

/** For a file of chats on this disk. LM Studio's `user-files` lies beside its `conversations` folder. */
export function imageFilesNear(path: string | undefined): ImageFiles {
  return imageFilesAmong(async () => {
    if (path === undefined) return [];
    const studio = /^(.*)[/\\]conversations[/\\].*\.conversation\.json$/is.exec(resolve(path))?.[1];
    const [cwd, pattern] = studio ? [join(studio, 'user-files'), '*'] : [dirname(path), '{,*/}file[-_]*'];
    const names = await Array.fromAsync(glob(pattern, { cwd }));
    // One byte past the limit is enough to refuse a file of any size.
    return names.map((name) => [
      name,
      () => buffer(createReadStream(join(cwd, name), { end: MAX_IMAGE_BYTES })),
    ]);
  });
}
