import { existsSync, globSync, readFileSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { filesAt } from '../../main/gguf/model-files.ts';
import type { Quantization } from '../../main/models/convert/formats/encodings.ts';
import { filesToImport } from '../../main/models/convert/formats/files.ts';
import { importAsTask } from '../../main/models/convert/import.ts';
import { digestOf, withLock } from '../../main/models/lock.ts';
import { Task } from '../../main/models/progress.ts';
import { ROOT } from '../../main/support/installation.ts';

export const REAL_REPO = 'HuggingFaceTB/SmolLM2-135M-Instruct';
export const VISION_REPO = 'HuggingFaceTB/SmolVLM-256M-Instruct';
export const MASKED_LM_REPO = 'google-bert/bert-base-uncased';

const CACHE = join(ROOT, '.cache', 'real-model');
const STALE_AFTER_MS = 60 * 60 * 1000;

/** Makes `path` unless it exists. Test processes that ask at the same time wait for the first. */
async function once(path: string, make: () => Promise<void>) {
  if (existsSync(path)) return path;
  await withLock(join(CACHE, 'lock'), new Task(), async () => {
    if (!existsSync(path)) await make();
  });
  return path;
}

async function download(repo: string, folder: string) {
  const { HubClient } = await import('../../main/models/hub/client.ts');
  const { downloadFiles } = await import('../../main/models/hub/download.ts');
  const { readHubSettings } = await import('../../main/models/hub/settings.ts');
  const { listSnapshot } = await import('../../main/models/hub/snapshot.ts');
  const task = new Task();
  const hub = new HubClient(readHubSettings(process.env), repo, task.signal);
  try {
    const snapshot = await listSnapshot(hub, null);
    const wanted = filesToImport(snapshot.map(({ path }) => path));
    const files = snapshot.filter(({ path }) => wanted.includes(path));
    await downloadFiles(hub, files, folder, task);
  } finally {
    await hub.close();
  }
}

function importerVersion() {
  const sources = globSync('main/models/convert/**/*.ts', { cwd: ROOT }).sort();
  return digestOf(...sources.map((source) => readFileSync(join(ROOT, source), 'utf8')));
}

/** A real model's safetensors folder, downloaded once. It is shared between tests: only read it. */
export function realModelSource(repo = REAL_REPO) {
  const folder = join(CACHE, posix.basename(repo));
  return once(folder, async () => {
    await download(repo, `${folder}.download`);
    await rename(`${folder}.download`, folder);
  });
}

/** Converted again whenever the importer changes. `name` is what a library calls it. */
export async function imported(repo: string, quantization: Quantization) {
  const title = posix.basename(repo);
  const folder = await realModelSource(repo);
  const destination = join(CACHE, `gguf-${importerVersion()}`, `${title}-${quantization}.gguf`);
  const path = await once(destination, async () => {
    for (const stale of globSync('gguf-*', { cwd: CACHE })) {
      // Another test process may be about to load a recent one.
      const old = Date.now() - statSync(join(CACHE, stale)).mtimeMs > STALE_AFTER_MS;
      if (old && stale !== `gguf-${importerVersion()}`) await rm(join(CACHE, stale), { recursive: true });
    }
    await importAsTask({ folder, destination, quantization, name: title }, new Task());
  });
  return { name: title.toLowerCase(), path, files: filesAt(path) };
}

/** A real chat model. */
export const realModel = () => imported(REAL_REPO, 'Q8_0');

/** A real model that can see. `files.projector` is its projector. */
export const realVisionModel = () => imported(VISION_REPO, 'Q8_0');

/** BERT, a real masked language model for gap filling. */
export const realMaskedLm = () => imported(MASKED_LM_REPO, 'F16');
