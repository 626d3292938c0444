import { existsSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Model } from '../../../contract/models.ts';
import { isDrafterFile } from '../../gguf/drafters-beside.ts';
import { mayBeModel } from '../../gguf/model-files.ts';
import { stemOf } from '../../gguf/split.ts';
import type { Machine } from '../../support/machine.ts';
import { filesToImport } from '../convert/formats/files.ts';
import { convertedBytes, importAsTask, parseQuantization } from '../convert/import.ts';
import { projectorBeside } from '../convert/plan.ts';
import { digestOf, withLock } from '../lock.ts';
import type { Task } from '../progress.ts';
import type { ModelRecords } from '../records.ts';
import { checkDisk, describeShortfall, fits } from '../room.ts';

/** Hugging Face's cache names a model's folder for its commit, and an ancestor for its repository. */
const CACHE_SNAPSHOT = /models--[^/\\]+--(?<repo>[^/\\]+)[/\\]snapshots[/\\]\w+$/;

interface Request {
  folder: string;
  /** What followed a colon after the folder's path. */
  selector: string | null;
  records: ModelRecords;
  machine: Machine;
  task: Task;
}

/** Converts once, and again only when the folder has changed. The folder itself is only read. */
async function importFolder(
  { folder, selector, records, machine, task }: Request,
  names: string[],
): Promise<Model> {
  const quantization = parseQuantization(folder, selector);
  const sources = filesToImport(names).map((name) => statSync(join(folder, name)));
  const name = CACHE_SNAPSHOT.exec(folder)?.groups?.repo ?? basename(folder);
  const key = digestOf(folder, quantization);
  const destination = join(records.folder, '.imported', key, `${name}-${quantization}.gguf`);
  const projector = projectorBeside(destination);

  return withLock(join(records.folder, '.locks', key), task, async () => {
    const known = records.list().find(({ path, problem }) => path === destination && problem === null);
    const isCurrent = known && sources.every(({ ctimeMs }) => ctimeMs <= statSync(destination).mtimeMs);
    if (isCurrent && (known.vision || !records.companions.hasReceipt(projector))) return known;

    task.begin(name);
    const sourceBytes = sources.reduce((sum, { size }) => sum + size, 0);
    const bytes = convertedBytes(sourceBytes, quantization);
    await checkDisk(machine, records.folder, name, bytes);
    if (!fits(machine, bytes)) task.note(`${describeShortfall(machine, name, bytes)} It may not load here.`);
    await importAsTask({ folder, destination, quantization, name }, task);
    if (existsSync(projector)) records.companions.record(projector);
    return records.add(destination, { managed: true, source: null });
  });
}

/** Adds the model in a folder: its safetensors, converted, or else its only GGUF. */
export async function addFolder(request: Request): Promise<Model> {
  const { folder, selector, records } = request;
  const names = await readdir(folder);
  if (names.some((name) => name.endsWith('.safetensors'))) return importFolder(request, names);

  const { models, drafters } = Object.groupBy(names.filter(mayBeModel), (name) =>
    isDrafterFile(join(folder, name)) ? 'drafters' : 'models',
  );
  // Adding a drafter fails, and says what it is.
  const ggufs = models ?? drafters ?? [];
  const [first] = ggufs;
  if (first === undefined) {
    throw new Error(
      `${folder} is a folder with no GGUF or safetensors files. Choose the one that holds the model.`,
    );
  }
  if (selector !== null || new Set(ggufs.map(stemOf)).size > 1) {
    throw new Error(`${folder} is a folder. Choose one of its files: ${ggufs.join(', ')}.`);
  }
  return records.add(join(folder, first), { managed: false, source: null });
}
