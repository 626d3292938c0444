import { z } from 'zod';
import listed from '../../resources/catalogue.json' with { type: 'json' };
import { catalogueEntrySchema, type CatalogueEntry } from '../../contract/models.ts';
import { recommendedSchema, type Recommended } from '../../contract/presets.ts';
import type { Machine } from '../support/machine.ts';
import { parseHubReference } from './reference.ts';
import { fits, fitsComfortably } from './room.ts';

/** A first download should take minutes, and its model should answer at reading speed without a GPU. */
const MAX_STARTER_BYTES = 3e9;

const entrySchema = catalogueEntrySchema.omit({ fits: true, starter: true }).extend({
  /** Of a drafter in a file of its own. */
  drafterBytes: z.number().default(0),
  recommended: recommendedSchema.optional(),
});

/** Its `downloadBytes` leave the projector out, since a model with no room for one still writes. */
type Entry = Omit<z.infer<typeof entrySchema>, 'drafterBytes'>;

const entries: Entry[] = z
  .array(entrySchema)
  .parse(listed)
  .map(({ drafterBytes, ...entry }) => ({ ...entry, downloadBytes: entry.downloadBytes + drafterBytes }));
const chatEntries = entries.filter(({ family }) => family === 'autoregressive');

/** What to try as a first model for chat, best first. The smallest is always among them. */
export function starters(machine: Machine): Entry[] {
  return chatEntries.filter(
    (entry) =>
      entry === chatEntries.at(-1) ||
      (entry.downloadBytes <= MAX_STARTER_BYTES && fitsComfortably(machine, entry.downloadBytes)),
  );
}

/** The autoregressive models, then those for the canvas; each best first. */
export function catalogueFor(machine: Machine): CatalogueEntry[] {
  const [starter] = starters(machine);
  return entries.map((entry) => ({
    ...entry,
    downloadBytes: entry.downloadBytes + (entry.projector?.bytes ?? 0),
    fits: fits(machine, entry.downloadBytes),
    starter: entry === starter,
  }));
}

function isIn(repo: string, reference: string): boolean {
  return parseHubReference(reference)?.repo.toLowerCase() === repo.toLowerCase();
}

/** The entry that a repository holds, in whatever quantisation. */
export function entryFor(repo: string): Entry | undefined {
  return entries.find(({ reference }) => isIn(repo, reference)) ?? successorOf(repo);
}

/** The entry that has left this repository for one whose file has a drafter. */
export function successorOf(repo: string): Entry | undefined {
  return entries.find(({ formerly = [] }) => formerly.some((reference) => isIn(repo, reference)));
}

/** What the makers recommend for a model that came from `source`, if that is one of the catalogue's. */
export function recommendedFor(source: string | null): Recommended | undefined {
  const repo = /^hf:([^:@]+)/.exec(source ?? '')?.[1];
  return repo === undefined ? undefined : entryFor(repo)?.recommended;
}

/** The reference of the entry that these words name, such as `gemma 4 e4b`. */
export function hubCopyOf(words: string): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replaceAll(' ', '');
  return entries.find(({ title }) => fold(title) === fold(words))?.reference;
}
