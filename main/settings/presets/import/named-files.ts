// The files that an imported preset names: its adapters and its draft model.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ABSOLUTE_PATH, MOST_ADAPTERS, type Adapter } from '../../../../contract/adapters.ts';
import { isRecord } from '../../../../contract/is-record.ts';
import { expandPath, isRelative, unquote } from '../../../support/paths.ts';
import type { Draft } from './draft.ts';
import { asNumber, shown } from './values.ts';

/** Windows signs in to a share as soon as a path on it is looked at, so a stranger's file may not name one. */
const ON_NETWORK = /^([/\\]{2}|[/\\]\?\?|file:\/\/(?![/\\][^/\\]))/i;

const ADD_IT = 'Add it under Loading, in the preset’s settings';
const NOT_ON_NETWORK = `an imported preset may not name a place on the network. ${ADD_IT}`;

export function checkDraftModel(draft: Draft): void {
  const { draftModel = '' } = draft.load;
  if (!ON_NETWORK.test(unquote(draftModel))) return;
  draft.leaveOut('draftModel', draftModel, NOT_ON_NETWORK);
  delete draft.load.draftModel;
}

/**
 * Gives a draft the adapters that its file names. A relative path starts at `folder`, where the file lies, if that is
 * known. One that is missing here is kept, so that the preset never runs without it unnoticed.
 */
export function placeAdapters(draft: Draft, folder: string | undefined): void {
  const { adapters: named } = draft;
  if (named === undefined) return;
  if (named.length > MOST_ADAPTERS) {
    draft.leaveOut('adapters', named, `a model takes at most ${MOST_ADAPTERS}`);
    return;
  }
  const adapters = named.flatMap((entry) => {
    const found = adapterIn(entry, folder);
    if (typeof found !== 'string') return [found];
    draft.leaveOut('adapter', isRecord(entry) ? entry.path : entry, found);
    return [];
  });
  if (adapters.length > 0 || named.length === 0) draft.setLoad('adapters', adapters);
  for (const { path } of draft.load.adapters ?? []) {
    if (existsSync(path)) continue;
    draft.warnings.push(
      `The adapter ${shown(path)} is not on this computer. Put it there, or remove it under Loading, in the preset’s settings.`,
    );
  }
}

/** From a path, or from `{path, scale}`. A string says why there is none. */
function adapterIn(entry: unknown, folder: string | undefined): Adapter | string {
  const { path: written, scale: amount = 1 } = isRecord(entry) ? entry : { path: entry };
  const scale = asNumber(amount);
  const path = typeof written === 'string' ? unquote(written) : '';
  if (path === '') return 'it names no file';
  if (scale === undefined) return `its scale, ${shown(amount)}, is not a plain number`;
  if (ON_NETWORK.test(path)) return NOT_ON_NETWORK;
  if (ABSOLUTE_PATH.test(path)) return { path, scale };
  if (!isRelative(path)) return { path: expandPath(path), scale };
  if (folder !== undefined) return { path: resolve(folder, path), scale };
  return `its path starts at the file’s own folder, which is not known here. ${ADD_IT}`;
}
