import { RefreshCw, Trash2 } from 'lucide-react';
import { useEffect, useState, type ComponentProps, type ReactNode } from 'react';
import { formatCount } from '../../contract/format.ts';
import { REMOTE_KIND_TITLES, type RemoteEngine, type RemoteModel } from '../../contract/remotes.ts';
import { Badge } from '../components/badge.tsx';
import { Button } from '../components/button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { ROWS } from '../components/section.tsx';
import { attempt, messageOf } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import { chooseModel, useCurrentModel } from '../state/model-actions.ts';
import { useRemote } from '../state/remote.ts';
import { moveToTrash } from '../state/trash-actions.ts';

const EMPTY = { url: '', name: '', key: '' };

function AddRemote(): ReactNode {
  const [fields, setFields] = useState(EMPTY);
  const [asking, setAsking] = useState(false);
  const [error, setError] = useState<string | null>(null);

  async function add(): Promise<void> {
    setAsking(true);
    setError(null);
    try {
      await api().remotes.add(fields);
      setFields(EMPTY);
    } catch (failure) {
      setError(messageOf(failure));
    } finally {
      setAsking(false);
    }
  }

  const bind = (field: keyof typeof EMPTY, width: string): ComponentProps<'input'> => ({
    value: fields[field],
    autoComplete: 'off',
    spellCheck: false,
    className: `field h-9 rounded-lg px-3 ${width}`,
    onChange: (event) => {
      setFields({ ...fields, [field]: event.target.value });
    },
  });

  return (
    <>
      <form
        className="flex flex-wrap gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          void add();
        }}
      >
        <input
          aria-label="Server address"
          placeholder="http://gpu-box:8000"
          {...bind('url', 'min-w-40 flex-1')}
        />
        <input aria-label="Server name" placeholder="Name (optional)" {...bind('name', 'w-36')} />
        <input
          aria-label="Server key"
          placeholder="Key (optional)"
          type="password"
          {...bind('key', 'w-36')}
        />
        <Button type="submit" size="medium" disabled={asking || fields.url.trim() === ''}>
          {asking ? 'Connecting…' : 'Connect'}
        </Button>
      </form>
      {error !== null && <Notice level="error">{error}</Notice>}
    </>
  );
}

function refresh(): void {
  attempt(() => api().remotes.refresh());
}

function ModelRow({ model: { name, contextLength } }: { model: RemoteModel }): ReactNode {
  const current = useCurrentModel() === name;
  return (
    <li className="flex min-h-7 items-center gap-2">
      <span className="truncate select-text">{name}</span>
      {current && <Badge>In use</Badge>}
      <span className="flex-1 shrink-0 text-right whitespace-nowrap text-muted">
        {contextLength !== null && formatCount(contextLength, 'token')}
      </span>
      {!current && (
        <Button
          aria-label={`Use ${name}`}
          onClick={() => {
            chooseModel(name);
          }}
        >
          Use
        </Button>
      )}
    </li>
  );
}

function EngineRow({ engine }: { engine: RemoteEngine }): ReactNode {
  const { name, kind, url, hasKey, models, problem } = engine;
  return (
    <li className="flex flex-col gap-2.5">
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1">
          <p className="truncate font-medium">{name}</p>
          <p className="truncate text-muted select-text">
            {[REMOTE_KIND_TITLES[kind], url, ...(hasKey ? ['with a key'] : [])].join(' · ')}
          </p>
        </div>
        <IconButton label={`Check ${name} again`} onClick={refresh}>
          <RefreshCw />
        </IconButton>
        <IconButton
          label={`Forget ${name}`}
          onClick={() => attempt(() => moveToTrash({ kind: 'remote', id: name }, name))}
        >
          <Trash2 />
        </IconButton>
      </div>
      {problem !== null && <Notice level="error">{problem}</Notice>}
      {models.length === 0 && <p className="text-muted">It offers no model.</p>}
      <ul className="flex flex-col gap-1 empty:hidden">
        {models.map((model) => (
          <ModelRow key={model.name} model={model} />
        ))}
      </ul>
    </li>
  );
}

export function Remotes(): ReactNode {
  const engines = useRemote((remote) => remote.remotes);
  useEffect(() => {
    if (useRemote.getState().remotes.length > 0) refresh();
  }, []);

  return (
    <>
      {engines.length > 0 && (
        <ul className={ROWS}>
          {engines.map((engine) => (
            <EngineRow key={engine.name} engine={engine} />
          ))}
        </ul>
      )}
      <AddRemote />
    </>
  );
}
