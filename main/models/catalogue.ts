import listed from '../../resources/catalogue.json' with { type: 'json' };
import { familySchema } from '../../contract/canvas.ts';
import type { CatalogueEntry } from '../../contract/models.ts';
import type { Machine } from '../support/machine.ts';
import { fits, fitsComfortably } from './room.ts';

/** A first download should take minutes, and its model should answer at reading speed without a GPU. */
const MAX_STARTER_BYTES = 3e9;

type Entry = Omit<CatalogueEntry, 'fits' | 'starter'>;

const entries: Entry[] = listed.map((entry) => ({ ...entry, family: familySchema.parse(entry.family) }));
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
    fits: fits(machine, entry.downloadBytes),
    starter: entry === starter,
  }));
}

/** The reference of the entry that these words name, such as `gemma 4 e4b`. */
export function hubCopyOf(words: string): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replaceAll(' ', '');
  return entries.find(({ title }) => fold(title) === fold(words))?.reference;
}
