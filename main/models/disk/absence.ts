import { sep } from 'node:path';
import type { Database } from '../../store/sqlite/database.ts';
import * as store from '../../store/tables/found-models.ts';

export interface Coverage {
  roots: string[];
  /** The folders that could not be read, each with why. */
  closed: [folder: string, reason: string][];
  hidden: Set<string>;
}

export function hiddenReason({ path }: Pick<store.FoundRecord, 'path'>): string {
  return `${path} is hidden. Show it again under Folders on the Models screen, or with \`gesso models unhide\`.`;
}

/** Records why a file that was once found is not listed now. What was no model is forgotten. */
export function recordAbsence(database: Database, file: store.FoundRecord, coverage: Coverage): void {
  const [, closure] = coverage.closed.find(([folder]) => isWithin(file.location, folder)) ?? [];
  if (file.name === null && !closure) {
    store.deleteFound(database, file.location);
    return;
  }
  const isHidden = coverage.hidden.has(store.identityOf(file));
  // One that had left the list does not come back to it because its drive is unplugged.
  const presence = closure && file.presence !== 'gone' ? 'away' : 'gone';
  const reason = isHidden ? hiddenReason(file) : (closure ?? goneReason(file, coverage));
  if (file.presence !== presence || file.problem !== reason)
    store.setPresence(database, file.location, presence, reason);
}

function goneReason({ location, path }: store.FoundRecord, { roots }: Coverage): string {
  const isSearched = roots.some((root) => isWithin(location, root));
  return `${path} ${isSearched ? 'has been moved or deleted' : 'is in a folder that is no longer searched'}.`;
}

function isWithin(path: string, folder: string): boolean {
  return path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
