import { RefreshCw, Trash2 } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { formatCount } from '../../contract/format.ts';
import { REMOTE_KIND_TITLES, type RemoteEngine, type RemoteModel } from '../../contract/remotes.ts';
import { Badge } from '../components/badge.tsx';
import { Button } from '../components/button.tsx';
import { Form, TextInput, type InputProps } from '../components/form.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { ROWS } from '../components/section.tsx';
import { attempt } from '../components/toasts.ts';
import { useSubmission } from '../components/use-submission.ts';
import { api } from '../connection/connection.ts';
import { chooseModel, useCurrentModel } from '../state/model-actions.ts';
import { useRemote } from '../state/remote.ts';
import { moveToTrash } from '../state/trash-actions.ts';

const EMPTY = { url: '', name: '', key: '' };

function AddRemote(): ReactNode {
  const [fields, setFields] = useState(EMPTY);
  const { ready, pending, error, submit } = useSubmission(fields.url.trim() !== '', '', async () => {
    await api().remotes.add(fields);
    setFields(EMPTY);
  });

  const bind = (field: keyof typeof EMPTY, width: string): InputProps => ({
    value: fields[field],
    className: `field h-9 rounded-lg px-3 ${width}`,
    onChange: (text) => setFields({ ...fields, [field]: text }),
  });

  return (
    <>
      <Form className="flex flex-wrap gap-2" onSubmit={submit}>
        <TextInput
          aria-label="Server address"
          placeholder="http://gpu-box:8000"
          {...bind('url', 'min-w-40 flex-1')}
        />
        <TextInput aria-label="Server name" placeholder="Name (optional)" {...bind('name', 'w-36')} />
        <TextInput
          aria-label="Server key"
          placeholder="Key (optional)"
          type="password"
          {...bind('key', 'w-36')}
        />
        <Button type="submit" size="medium" disabled={!ready}>
          {pending ? 'Connecting…' : 'Connect'}
        </Button>
      </Form>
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
        <IconButton label={`Check ${name} again`} Icon={RefreshCw} onClick={refresh} />
        <IconButton
          label={`Forget ${name}`}
          Icon={Trash2}
          onClick={() => attempt(() => moveToTrash({ kind: 'remote', id: name }, name))}
        />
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
