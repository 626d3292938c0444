import { stat } from 'node:fs/promises';
import { GgufInsights, readGgufFileInfo, type Llama } from 'node-llama-cpp';

/** A model's and its draft model's. */
const KEPT = 2;
const known = new Map<string, GgufInsights>();

/** A file's header, with the dry runs made on it. A large vocabulary takes seconds to read, so the latest are kept. */
export async function insightsInto(path: string, llama: Llama): Promise<GgufInsights> {
  const { size, mtimeMs } = await stat(path);
  const key = JSON.stringify([path, size, mtimeMs]);
  const insights =
    known.get(key) ??
    (await GgufInsights.from(
      await readGgufFileInfo(path, { sourceType: 'filesystem', logWarnings: false }),
      llama,
    ));
  known.delete(key);
  known.set(key, insights);
  for (const old of [...known.keys()].slice(0, -KEPT)) known.delete(old);
  return insights;
}
