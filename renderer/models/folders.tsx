import { FolderPlus, RefreshCw, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { formatCount } from '../../contract/format.ts';
import { FOUND_IN_TITLES, type ModelFolder } from '../../contract/model-folders.ts';
import { Button } from '../components/button.tsx';
import { Fold } from '../components/fold.tsx';
import { Form, TextInput } from '../components/form.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { api } from '../connection/connection.ts';
import { focusOnceShown } from '../state/commands.ts';
import { removeFolder, scanDisk, useDisk } from '../state/disk.ts';
import { useRemote } from '../state/remote.ts';
import { attempt, messageOf } from '../components/toasts.ts';
import { showModels } from '../state/view.ts';
import { ROWS } from '../components/section.tsx';

const FIELD_ID = 'add-folder';

export function askForFolder(): void {
  showModels();
  focusOnceShown(FIELD_ID);
}

function Reasons({ summary, reasons }: { summary: string; reasons: string[] }): ReactNode {
  return (
    <Fold summary={summary} triggerClassName="text-muted hover:text-ink">
      <ul className="mt-1 flex flex-col gap-1 text-xs wrap-anywhere text-muted select-text">
        {reasons.map((reason, index) => (
          <li key={index}>{reason}</li>
        ))}
      </ul>
    </Fold>
  );
}

function FolderRow({ path, foundIn, models, problems, leftOut }: ModelFolder): ReactNode {
  return (
    <li className="flex flex-col gap-2">
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1">
          <p className="font-medium">{FOUND_IN_TITLES[foundIn]}</p>
          <p title={path} className="truncate text-muted select-text">
            {path}
          </p>
        </div>
        <span className="shrink-0 text-muted tabular-nums">{formatCount(models, 'model')}</span>
        {foundIn === 'folder' && (
          <IconButton
            label="Stop searching this folder"
            Icon={X}
            aria-description={path}
            onClick={() => removeFolder(path)}
          />
        )}
      </div>
      {problems.length === 1 && <Notice level="warning">{problems[0]}</Notice>}
      {problems.length > 1 && (
        <Reasons summary={`${problems.length} folders could not be read`} reasons={problems} />
      )}
      {leftOut.length > 0 && (
        <Reasons summary={`${formatCount(leftOut.length, 'file')} left out`} reasons={leftOut} />
      )}
    </li>
  );
}

function AddFolder(): ReactNode {
  const onDesktop = useRemote(({ info }) => info?.host === 'desktop');
  const [path, setPath] = useState('');
  const [error, setError] = useState<string | null>(null);

  async function add(chosen: Promise<string | null> | string): Promise<void> {
    try {
      const folder = await chosen;
      if (folder === null) return;
      await api().models.addFolder({ path: folder });
      setPath('');
      setError(null);
    } catch (failure) {
      setError(messageOf(failure));
    }
  }

  return (
    <>
      <Form className="flex gap-2" onSubmit={() => void add(path)}>
        <TextInput
          id={FIELD_ID}
          aria-label="Folder to search"
          placeholder="The path of a folder with models in it"
          aria-invalid={error !== null}
          value={path}
          className="field h-9 min-w-0 flex-1 rounded-lg px-3"
          onChange={(next) => {
            setPath(next);
            setError(null);
          }}
        />
        {onDesktop && path.trim() === '' ? (
          <Button size="medium" onClick={() => void add(api().app.choosePath({ kind: 'models' }))}>
            <FolderPlus />
            Choose a folder…
          </Button>
        ) : (
          <Button type="submit" size="medium" disabled={path.trim() === ''}>
            Add folder
          </Button>
        )}
      </Form>
      {error !== null && <Notice level="error">{error}</Notice>}
    </>
  );
}

/** Where models are looked for, and what was met there. */
export function Folders(): ReactNode {
  const { folders, scanning, hidden } = useDisk();
  return (
    <>
      {folders.length > 0 && (
        <ul className={ROWS}>
          {folders.map((folder) => (
            <FolderRow key={folder.foundIn + folder.path} {...folder} />
          ))}
        </ul>
      )}
      <AddFolder />
      <div className="-mt-1 flex gap-1">
        <Button look="quiet" aria-busy={scanning} onClick={scanDisk}>
          <RefreshCw className={scanning ? 'size-3.5 animate-spin' : 'size-3.5'} />
          Search again
        </Button>
        {hidden > 0 && (
          <Button look="quiet" onClick={() => attempt(() => api().models.showHidden())}>
            Show {formatCount(hidden, 'hidden model')}
          </Button>
        )}
      </div>
    </>
  );
}
