import type { ReactNode } from 'react';
import { Downloads } from '../downloads/downloads.tsx';
import { Catalogue } from '../models/catalogue.tsx';
import { useRemote } from '../state/remote.ts';
import { Motif } from './motif.tsx';

/** What stands in for a new canvas while the library has no model that can make one. */
export function ModelOffers(): ReactNode {
  const catalogue = useRemote((remote) => remote.catalogue);
  return (
    <>
      <Motif title="The canvas needs a diffusion model">
        It drafts a whole passage at once and sharpens it step by step, so you can watch, and redo any part.
      </Motif>
      <Downloads />
      <Catalogue entries={catalogue.filter(({ family, fits }) => family !== 'autoregressive' && fits)} />
    </>
  );
}
