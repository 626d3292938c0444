import {
  globSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { partsOf } from '../../main/gguf/split.ts';
import { readHubSettings, type HubSettings } from '../../main/models/hub/settings.ts';
import { ModelLibrary } from '../../main/models/library/library.ts';
import type { TransferProgress } from '../../main/models/progress.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { startMockHub } from '../support/mock-hub.ts';
import { randomModel, type RandomModelOptions } from '../support/random-model.ts';
import { writeCheckpoint } from './convert/support/checkpoint.ts';
import { RECIPES, type RecipeName } from './convert/support/recipes.ts';

type Files = Record<string, Buffer | string>;

export const GGUF = await ggufWith({});
export const HALF = Math.floor(GGUF.length / 2);

export async function ggufWith(metadata: RandomModelOptions['metadata']) {
  return readFileSync(await randomModel('llama', { metadata }));
}

/** `m-00001-of-00003.gguf` and its siblings, by name. */
export async function splitGguf(parts: number) {
  const paths = partsOf(await randomModel('llama', { parts }));
  return Object.fromEntries(paths.map((path) => [basename(path), readFileSync(path)]));
}

/** A folder that holds `files`, removed when the test ends. */
export function folderWith(files: Files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'gesso-models-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function fileWith(name: string, content: Buffer | string) {
  return join(folderWith({ [name]: content }), name);
}

/** The files of a tiny safetensors repository. */
export function checkpointFiles(recipe: RecipeName = 'llama3'): Files {
  const folder = folderWith();
  writeCheckpoint(folder, RECIPES[recipe]);
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
}

/** Every file below a models folder, apart from the empty ones that serve as locks. */
export function filesIn(folder: string) {
  const entries = globSync(['**', '.downloads/**', '.imported/**'], { cwd: folder, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => entry.name)
    .sort();
}

/** Compares by content without printing megabytes when it differs. */
export function holds(path: string, content: Buffer | string) {
  return readFileSync(path).equals(Buffer.from(content));
}

interface SetUpOptions {
  memoryBytes?: number;
  freeDiskBytes?: number;
  environment?: Record<string, string>;
  settings?: Partial<HubSettings>;
}

/** A library in a fresh data folder, and the mock hub that it pulls from. */
export async function setUp(defaults: SetUpOptions = {}) {
  const hub = await startMockHub();
  onTestFinished(async () => void (await hub.close()));
  const home = folderWith();
  const progress: TransferProgress[] = [];

  /** Another library on the same data, as after a restart or in a second process. */
  function reopen(options: SetUpOptions = {}, dataFolder = home) {
    const { memoryBytes = 16e9, freeDiskBytes = 1e12, environment, settings } = { ...defaults, ...options };
    const database = openDatabase(join(dataFolder, 'test.db'));
    onTestFinished(() => void database.close());
    return new ModelLibrary({
      database,
      folder: join(dataFolder, 'models'),
      machine: { memoryBytes, freeDiskBytes: () => Promise.resolve(freeDiskBytes) },
      hub: { ...readHubSettings({ HF_ENDPOINT: hub.endpoint, ...environment }), retryMs: 1, ...settings },
    });
  }

  function onProgress(step: TransferProgress) {
    progress.push(step);
    hub.arrived(step.completed);
  }

  const library = reopen();
  return {
    hub,
    home,
    folder: join(home, 'models'),
    library,
    reopen,
    progress,
    notes: () => progress.at(-1)?.notes ?? [],
    resolve: (reference: string | null) => library.resolve(reference, { onProgress }),
    /** Starts a pull and cancels it once exactly half of a file of the usual size has arrived. */
    async stopHalfway(reference: string) {
      hub.faults.push({ holdAt: HALF });
      const stop = new AbortController();
      const stopAtHalf = ({ completed }: TransferProgress) => completed === HALF && stop.abort();
      await library.resolve(reference, { signal: stop.signal, onProgress: stopAtHalf }).then(
        () => Promise.reject(new Error('A cancelled pull must not resolve.')),
        (error: unknown) => (error === stop.signal.reason ? undefined : Promise.reject(error)),
      );
    },
  };
}
