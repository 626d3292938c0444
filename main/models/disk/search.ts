import { readFile } from 'node:fs/promises';
import { basename, join, posix, relative, sep } from 'node:path';
import { homesOf, mayBeProjector } from '../../gguf/names.ts';
import { ggufsNear } from '../../gguf/on-disk.ts';
import { quantizationIn, slug } from '../naming.ts';
import { formatHubReference } from '../reference.ts';
import { ggufsAmong, type Candidate, type Findings } from './candidate.ts';
import { inOllamaStore, isOllamaStore } from './ollama.ts';
import type { Root } from './roots.ts';
import type { Listing, Walk } from './walk.ts';

/** Large, and never the home of a model. */
const BARREN = /^(node_modules|(datasets|spaces)--.*|\$RECYCLE\.BIN|System Volume Information|lost\+found)$/;

/** What may be a model below a root. Another app's layout is known wherever it lies, so its folder can be added. */
export async function search({ path, foundIn }: Root, walk: Walk): Promise<Findings> {
  const findings: Findings = { candidates: [], leftOut: [] };
  const folders = [path];
  const withProjector = new Set<string>();
  const withNear = (candidate: Candidate): Candidate =>
    homesOf(candidate.path).some((home) => withProjector.has(home))
      ? { ...candidate, near: ggufsNear(candidate.path) }
      : candidate;
  for (const folder of folders) {
    const listing = await walk.list(folder);
    if (!listing) continue;
    if (isOllamaStore(listing)) {
      const { candidates, leftOut } = await inOllamaStore(folder, walk);
      findings.candidates.push(...candidates);
      findings.leftOut.push(...leftOut);
    } else if (isCachedRepository(listing)) {
      findings.candidates.push(...(await inCachedRepository(folder, walk)));
    } else {
      const pathOf = (name: string): string => join(folder, name);
      if (listing.files.some(mayBeProjector)) withProjector.add(folder);
      findings.candidates.push(
        ...ggufsAmong(listing.files.map(pathOf), foundIn).map(withJanName).map(withNear),
      );
      for (const name of listing.folders) if (!BARREN.test(name)) folders.push(pathOf(name));
    }
  }
  return findings;
}

const JAN_MODEL = /[/\\]llamacpp[/\\]models[/\\](?<id>.+)[/\\]model\.gguf$/;

/** Jan calls every file `model.gguf`, and a model by the folders that lead to it. Any other candidate stays as it is. */
function withJanName(candidate: Candidate): Candidate {
  const folders = JAN_MODEL.exec(candidate.path)?.groups?.id?.split(/[/\\]/) ?? [];
  const name = folders.map(slug).filter(Boolean).join('/');
  return name === '' ? candidate : { ...candidate, name };
}

const REPOSITORY = /^models--(?<owner>.+?)--(?<name>.+)$/;

function isCachedRepository({ folder, folders }: Listing): boolean {
  return REPOSITORY.test(basename(folder)) && folders.includes('snapshots');
}

/**
 * The GGUFs of one repository in Hugging Face's cache, each from the main branch's commit if that has it.
 * They go by their names in the snapshot, by which llama.cpp finds the parts of a split model.
 */
async function inCachedRepository(folder: string, walk: Walk): Promise<Candidate[]> {
  const repo = basename(folder).replace(REPOSITORY, '$<owner>/$<name>');
  const main = (await readFile(join(folder, 'refs', 'main'), 'utf8').catch(() => '')).trim();
  const { folders: commits = [] } = (await walk.list(join(folder, 'snapshots'))) ?? {};

  const candidates = new Map<string, Candidate>();
  const snapshots = commits
    .sort((one, other) => Number(other === main) - Number(one === main))
    .map((commit) => join(folder, 'snapshots', commit));
  for (const snapshot of snapshots) {
    for (const candidate of ggufsAmong(await walk.files(snapshot), 'hugging-face')) {
      const file = relative(snapshot, candidate.location);
      if (candidates.has(file)) continue;
      const selector = quantizationIn(file) ?? file.replaceAll(sep, posix.sep);
      const source = formatHubReference({ repo, revision: null, selector });
      // A projector that was fetched after a push lies in another commit's snapshot.
      const near = snapshots.flatMap((other) => ggufsNear(join(other, file)));
      candidates.set(file, {
        ...candidate,
        location: join(folder, file),
        source,
        ...(near.some(mayBeProjector) && { near }),
      });
    }
  }
  return [...candidates.values()];
}
