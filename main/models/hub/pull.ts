import { lstatSync } from 'node:fs';
import { mkdir, utimes } from 'node:fs/promises';
import { dirname, join, normalize, posix, sep } from 'node:path';
import type { Model } from '../../../contract/models.ts';
import { checkGguf } from '../../gguf/check.ts';
import { mayBeDrafter } from '../../gguf/names.ts';
import { partsOf } from '../../gguf/split.ts';
import { hasCode, messageOf } from '../../support/errors.ts';
import { renameFile } from '../../support/files.ts';
import { successorOf } from '../catalogue.ts';
import { filesToImport } from '../convert/formats/files.ts';
import { checkImportable, convertedBytes, importAsTask, parseQuantization } from '../convert/import.ts';
import { projectorBeside } from '../convert/plan.ts';
import { COMPANIONS, lackedBy, type Companion } from '../downloaded-companions.ts';
import { formatHubReference, type HubReference } from '../reference.ts';
import { checkDisk, describeShortfall, fits, UnavailableError } from '../room.ts';
import { HubClient } from './client.ts';
import { addCompanions, withoutFailing, type Errand } from './companions.ts';
import { downloadFiles, KEPT, totalBytes } from './download.ts';
import { readVariants } from './remote-header.ts';
import type { HubSettings } from './settings.ts';
import { listSnapshot, type HubFile } from './snapshot.ts';
import { withStaging, type Staging } from './staging.ts';
import { chooseVariant, companionBytes, type Variant } from './variants.ts';

interface Pull extends Errand {
  reference: HubReference;
}

/** What to download, and how it becomes a model. */
interface Plan {
  selector: string;
  stagingKey: string;
  files: HubFile[];
  /** Disk space that is needed beyond the download. */
  extraBytes: number;
  /** Whether it makes a projector too. */
  vision?: boolean;
  /** Fills the staging folder and makes a model there. Returns the model's path within it. */
  carryOut(staging: Staging): Promise<string>;
}

function unusableError(repo: string, cause: string): Error {
  return new UnavailableError(`Gesso cannot use ${repo}: ${cause}`);
}

/** Someone who names a quantisation may mean it for a large GPU or another computer, so that is only a warning. */
function checkMemory({ machine, task, reference }: Pull, selector: string, modelBytes: number): void {
  if (fits(machine, modelBytes)) return;
  const shortfall = describeShortfall(machine, reference.repo, modelBytes);
  if (reference.selector === null) {
    throw new UnavailableError(
      `${shortfall} Choose a smaller model, or add :${selector} to download it anyway.`,
    );
  }
  task.note(`${shortfall} It may not load here.`);
}

function download(
  { hub, records, machine, task }: Pull,
  files: HubFile[],
  staging: Staging,
  bytesAfter = 0,
): Promise<void> {
  return downloadFiles(hub, files, staging.folder, task, {
    checkDisk: (missingBytes) => checkDisk(machine, records.folder, `The rest of ${hub.repo}`, missingBytes),
    bytesAfter,
  });
}

function planGguf(pull: Pull, variant: Variant): Plan {
  const { hub } = pull;
  const { selector, path, files, bytes } = variant;
  checkMemory(pull, selector, bytes);
  return {
    selector,
    stagingKey: path,
    files,
    extraBytes: 0,
    async carryOut(staging: Staging): Promise<string> {
      await download(pull, files, staging, companionBytes(variant, COMPANIONS));
      const { obstacle } = await checkGguf(join(staging.folder, path)).catch(async (error: unknown) => {
        // It matches its hash, so downloading it again would not help.
        await staging.discard();
        const [cause] = messageOf(error)
          .replaceAll(staging.folder + sep, '')
          .split(/(?<=\.) /);
        throw unusableError(hub.repo, `${cause ?? ''} Choose another quantisation or repository.`);
      });
      if (obstacle !== null)
        pull.task.note(`${path} is kept, but this version of Gesso cannot run it: ${obstacle}.`);
      return path;
    },
  };
}

/** Turns a repository down on its config.json alone, before any weights are downloaded. */
async function checkLayout(hub: HubClient, snapshot: HubFile[]): Promise<{ vision: boolean }> {
  const config = snapshot.find(({ path }) => path === 'config.json');
  if (!config || !snapshot.some(({ path }) => path.endsWith('.safetensors'))) {
    const cause = snapshot.some(({ path }) => mayBeDrafter(path))
      ? 'it holds only drafters, which speed up another model and cannot write by themselves. Download that model, and put one of these files beside it.'
      : 'it holds no GGUF model and no safetensors. Look for a GGUF version of it.';
    throw unusableError(hub.repo, cause);
  }
  const { text } = await hub.read(config.url);
  try {
    return checkImportable(JSON.parse(text), posix.basename(hub.repo));
  } catch (error) {
    throw unusableError(
      hub.repo,
      error instanceof SyntaxError ? 'its config.json is not JSON.' : messageOf(error),
    );
  }
}

async function planImport(pull: Pull, snapshot: HubFile[]): Promise<Plan> {
  const { hub, task, reference } = pull;
  const { vision } = await checkLayout(hub, snapshot);
  const quantization = parseQuantization(hub.repo, reference.selector);
  const wanted = filesToImport(snapshot.map(({ path }) => path));
  const files = snapshot.filter(({ path }) => wanted.includes(path));
  const modelBytes = convertedBytes(totalBytes(files), quantization);
  checkMemory(pull, quantization, modelBytes);
  return {
    selector: quantization,
    stagingKey: 'safetensors',
    files,
    // A projector is always F16, and its share of the weights is not known yet.
    extraBytes: vision ? convertedBytes(totalBytes(files), 'F16') : modelBytes,
    vision,
    async carryOut(staging: Staging): Promise<string> {
      const { folder } = staging;
      await download(pull, files, staging);
      const name = posix.basename(hub.repo);
      const fileName = `${name}-${quantization}.gguf`;
      // Converted inside the staging folder, so that an interruption leaves nothing among the models.
      await importAsTask({ folder, destination: join(folder, fileName), quantization, name }, task);
      return fileName;
    },
  };
}

async function follow(plan: Plan, pull: Pull): Promise<Model> {
  const { records, machine, task, reference } = pull;
  const { repo } = reference;
  const source = { ...reference, selector: plan.selector };
  const request = { modelsFolder: records.folder, repo, key: plan.stagingKey, files: plan.files, task };
  return withStaging(request, async (staging) => {
    // Whoever held the lock before us may have fetched this very model.
    let model = records.usableFrom(source);
    if (!model || (plan.vision && !model.vision)) {
      await checkDisk(machine, records.folder, repo, staging.missingBytes + plan.extraBytes);
      const made = await plan.carryOut(staging);
      model ??= await records.add(await place(made, staging.folder, pull), {
        managed: true,
        source: formatHubReference(source),
      });
      const [staged, path] = [projectorBeside(join(staging.folder, made)), projectorBeside(model.path)];
      if (plan.vision && !model.vision)
        await withoutFailing(model, ['projector'], task, () => records.companions.place(staged, path));
    }
    await staging.discard();
    return model;
  });
}

async function pullGguf(pull: Pull, variants: Variant[]): Promise<Model> {
  const { hub, machine, reference } = pull;
  const variant = chooseVariant(hub.repo, variants, reference.selector, machine);
  const model = await follow(planGguf(pull, variant), pull);
  await addCompanions(pull, model, variant, variant.bytes);
  return model;
}

/** Fetches a model from the hub into the library: its GGUF and companions if it has a GGUF, else its safetensors, converted. */
export async function pullModel(request: Omit<Pull, 'hub'>, settings: HubSettings): Promise<Model> {
  const { reference, task } = request;
  const pull = { ...request, hub: new HubClient(settings, reference.repo, task.signal) };
  try {
    const snapshot = await listSnapshot(pull.hub, reference.revision);
    const variants = await readVariants(pull.hub, snapshot);
    return await (variants.length > 0
      ? pullGguf(pull, variants)
      : follow(await planImport(pull, snapshot), pull));
  } catch (error) {
    if (!hasCode(error, 'ENOSPC') && !hasCode(error, 'EDQUOT')) throw error;
    throw new Error(`The disk that holds ${request.records.folder} is full. Make room. ${KEPT}`, {
      cause: error,
    });
  } finally {
    await pull.hub.close();
  }
}

function describeNone({ name }: Model, repo: string, absent: Companion[], gained?: Companion): string {
  const none = `${name} ${gained ? `now has a ${gained}` : 'is here already'}, and ${repo} has no ${absent.join(' or ')} for it.`;
  const entry = absent.includes('drafter') && successorOf(repo);
  if (!entry) return none;
  return `${none} ${entry.title} in the catalogue is the same model with a drafter. Download it there, or with \`gesso pull ${entry.reference}\`.`;
}

/** Fetches the projector and the drafter of a model that was downloaded without them. Only cancelling makes it fail. */
export async function pullCompanions(
  model: Model,
  request: Omit<Pull, 'hub'>,
  settings: HubSettings,
): Promise<void> {
  const { reference, task } = request;
  const hub = new HubClient(settings, reference.repo, task.signal);
  const pull = { ...request, hub };
  const lacked = lackedBy(model);
  try {
    await withoutFailing(model, lacked, task, async () => {
      const snapshot = await listSnapshot(hub, reference.revision);
      const variants = await readVariants(hub, snapshot);
      const variant = variants.find(({ path }) => model.path.endsWith(sep + normalize(path)));
      const canImport = variants.length === 0 && !model.vision && (await checkLayout(hub, snapshot)).vision;
      if (canImport) await follow(await planImport(pull, snapshot), pull);
      else if (variant) await addCompanions(pull, model, variant);
      const lacking = lackedBy(model);
      const gained = lacked.find((companion) => !lacking.includes(companion));
      const absent = lacking.filter((companion) => !variant?.companions[companion].length);
      if (absent.length > 0) task.note(describeNone(model, hub.repo, absent, gained));
    });
  } finally {
    await hub.close();
  }
}

/**
 * Moves a model, with all its parts, from `staging` to its repository's folder, and returns its new path.
 * It never takes the place of a file that is not Gesso's.
 */
export async function place(path: string, staging: string, pull: Pull): Promise<string> {
  const folder = freeFolder(partsOf(path), pull);
  await mkdir(dirname(join(folder, path)), { recursive: true });
  const moved: string[] = [];
  try {
    for (const part of partsOf(path)) {
      // A download is known as Gesso's by its time. Where a disk will not set that, the last write's mostly serves.
      await utimes(join(staging, part), new Date(), new Date()).catch(() => undefined);
      // Always by rename: an engine may have the old file mapped, and would crash if it were rewritten.
      await renameFile(join(staging, part), join(folder, part));
      moved.push(part);
    }
  } catch (error) {
    // Left where they are, these parts would be taken for somebody else's, and be downloaded again.
    for (const part of moved) await renameFile(join(folder, part), join(staging, part));
    throw new Error(
      `${path} could not be moved into ${folder} (${messageOf(error)}). Antivirus or another program may have it open. ${KEPT}`,
      { cause: error },
    );
  }
  return join(folder, path);
}

function freeFolder(parts: string[], { records, task, reference: { repo, revision } }: Pull): string {
  const own = records.ownFiles();
  const obstacleIn = (folder: string): string | undefined =>
    parts
      .map((part) => join(folder, part))
      .find((path) => !own.has(path) && lstatSync(path, { throwIfNoEntry: false }));

  const usual = join(records.folder, revision === null ? repo : `${repo}@${encodeURIComponent(revision)}`);
  let folder = usual;
  // No repository has a plus in its name.
  for (let number = 2; obstacleIn(folder); number++) folder = `${usual}+${number}`;
  const obstacle = obstacleIn(usual);
  if (obstacle) task.note(`${obstacle} is not Gesso’s to replace, so this download is kept in ${folder}.`);
  return folder;
}
