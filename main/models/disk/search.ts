import { join } from 'node:path';
import { slug } from '../naming.ts';
import { ggufsAmong, type Candidate, type Findings } from './candidate.ts';
import { inCachedRepository, isCachedRepository } from './hugging-face.ts';
import { inOllamaStore, isOllamaStore } from './ollama.ts';
import type { Root } from './roots.ts';
import type { Walk } from './walk.ts';

/** Large, and never the home of a model. */
const BARREN = /^(node_modules|(datasets|spaces)--.*|\$RECYCLE\.BIN|System Volume Information|lost\+found)$/;

/** What may be a model below a root. Another app's layout is known wherever it lies, so its folder can be added. */
export async function search({ path, foundIn }: Root, walk: Walk): Promise<Findings> {
  const findings: Findings = { candidates: [], leftOut: [] };
  const folders = [path];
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
      findings.candidates.push(...ggufsAmong(listing.files.map(pathOf), foundIn).map(withJanName));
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
