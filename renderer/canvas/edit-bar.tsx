import { Minus, Pin, Plus, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Cell } from '../../contract/canvas.ts';
import { formatCount } from '../../contract/format.ts';
import { Button } from '../components/button.tsx';
import { Hint } from '../components/hint.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { EDIT_HELP_ID } from './selectable.tsx';
import type { Edit } from './use-edit.ts';

/** The text that is there to stay. */
export function textOf(cells: readonly Cell[]): string {
  return cells.map(({ state, text }) => (state === 'draft' ? '' : text)).join('');
}

function Redo({ edit, children }: { edit: Edit; children: ReactNode }): ReactNode {
  return (
    <Hint
      text={`Denoise again${edit.temperature === undefined ? '' : `, at temperature ${edit.temperature}`}`}
      shortcut="Enter"
    >
      <Button look="primary" disabled={edit.obstacle !== null} onClick={edit.redo}>
        <RefreshCw className="size-3.5" />
        {children}
      </Button>
    </Hint>
  );
}

function GapLength({ edit: { tokens, canShorten, resize } }: { edit: Edit }): ReactNode {
  return (
    <div data-stepper className="flex shrink-0 items-center text-xs text-muted tabular-nums">
      <IconButton label="Shorter" Icon={Minus} small disabled={!canShorten} onClick={() => resize(-1)} />
      <span className="min-w-14 text-center">{formatCount(tokens, 'token')}</span>
      <IconButton label="Longer" Icon={Plus} small onClick={() => resize(1)} />
    </div>
  );
}

function Message({ edit, children }: { edit: Edit; children: ReactNode }): ReactNode {
  return (
    <p
      id={EDIT_HELP_ID}
      role="status"
      className={`min-w-40 flex-1 ${edit.obstacle ? 'text-xs text-warning' : 'truncate text-muted'}`}
    >
      {edit.obstacle ?? children}
    </p>
  );
}

/** What can be done with the selection and the pins. */
export function EditBar({ cells, edit }: { cells: readonly Cell[]; edit: Edit }): ReactNode {
  const { selected, pins } = edit;

  if (selected) {
    return (
      <>
        <Message edit={edit}>“{textOf(cells.slice(selected.start, selected.end)).trim()}”</Message>
        {edit.obstacle === null && <GapLength edit={edit} />}
        <Hint text="Keep this through every redo" shortcut="P">
          <Button onClick={edit.pin}>
            <Pin className="size-3.5" />
            {edit.unpins ? 'Unpin' : 'Pin'}
          </Button>
        </Hint>
        {edit.obstacle !== null && edit.redoEnding ? (
          <Button onClick={edit.redoEnding}>Redo from here</Button>
        ) : (
          <Redo edit={edit}>Redo selection</Redo>
        )}
      </>
    );
  }
  if (pins.size === 0)
    return <Message edit={edit}>Select any words to redo them, or pin them and redo the rest.</Message>;
  return (
    <>
      <Message edit={edit}>{formatCount(pins.size, 'token')} pinned</Message>
      <Button look="quiet" onClick={edit.unpinAll}>
        Unpin all
      </Button>
      <Redo edit={edit}>Redo the rest</Redo>
    </>
  );
}
