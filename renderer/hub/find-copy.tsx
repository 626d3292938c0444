import type { ReactNode } from 'react';
import { searchWordsFor } from '../../contract/hub.ts';
import { Button } from '../components/button.tsx';
import { search, searchHub } from '../state/hub.ts';

/** For a model of another app's that cannot be loaded. */
export function FindCopy({ name }: { name: string }): ReactNode {
  function find(): void {
    search(searchWordsFor(name));
    searchHub();
  }

  return (
    <Button className="mx-1" aria-description={`Search Hugging Face for ${name}`} onClick={find}>
      Find a copy
    </Button>
  );
}
