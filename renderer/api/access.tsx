import { RefreshCw, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { newKey, originSchema, type ApiSettings } from '../../contract/api.ts';
import { Button } from '../components/button.tsx';
import { Chips } from '../components/chips.tsx';
import { CopyButton } from '../components/copy-button.tsx';
import { FlagControl } from '../components/flag-control.tsx';
import { Form, TextInput } from '../components/form.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Row, ROWS } from '../components/section.tsx';
import { offer } from '../components/toasts.ts';
import { changeApi, maskKey } from '../state/api-server.ts';

function KeyControl({ settings: { key, network } }: { settings: ApiSettings }): ReactNode {
  if (key === null) return <Button onClick={() => changeApi({ key: newKey() })}>Make a key</Button>;
  const replace = (next: string | null, title: string): void => {
    changeApi({ key: next });
    offer(title, 'Undo', () => changeApi({ key }));
  };
  return (
    <div className="flex items-center gap-0.5">
      <code className="pr-2 text-muted">{maskKey(key)}</code>
      <CopyButton label="Copy key" text={() => key} />
      <IconButton
        label="Replace key"
        Icon={RefreshCw}
        small
        onClick={() => replace(newKey(), 'The old key no longer works')}
      />
      <IconButton
        label="Remove key"
        Icon={Trash2}
        small
        disabled={network}
        onClick={() => replace(null, 'Requests need no key now')}
      />
    </div>
  );
}

function Origins({ id, origins }: { id: string; origins: string[] }): ReactNode {
  const [text, setText] = useState('');
  const [refused, setRefused] = useState(false);
  const { data: origin, error } = originSchema.safeParse(text);
  const problem = refused ? error?.issues[0]?.message : undefined;
  return (
    <Form
      className="mt-2.5 flex basis-full flex-wrap gap-x-2.5"
      onSubmit={() => {
        setRefused(origin === undefined);
        if (origin === undefined) return;
        changeApi({ origins: [...new Set([...origins, origin])] });
        setText('');
      }}
    >
      <Chips labels={origins} onRemove={(index) => changeApi({ origins: origins.toSpliced(index, 1) })} />
      <TextInput
        id={id}
        placeholder="http://localhost:3000"
        aria-invalid={problem !== undefined}
        aria-describedby={`${id}-help`}
        value={text}
        className="field h-7 min-w-0 flex-1"
        onChange={setText}
      />
      <Button type="submit" disabled={text.trim() === ''}>
        Allow
      </Button>
      {problem && (
        <p role="alert" className="mt-1 basis-full text-xs text-danger">
          That {problem}.
        </p>
      )}
    </Form>
  );
}

export function Access({ settings }: { settings: ApiSettings }): ReactNode {
  return (
    <div className={ROWS}>
      <Row label="Key" help="Once there is a key, every request needs it.">
        {() => <KeyControl settings={settings} />}
      </Row>
      <Row
        label="Other computers"
        help="Lets your network connect, with the key. Requests are not encrypted."
      >
        {(id) => (
          <FlagControl id={id} value={settings.network} onChange={(network) => changeApi({ network })} />
        )}
      </Row>
      <Row
        label="Allowed origins"
        help="A web page or browser extension can call Gesso only if it is listed here."
      >
        {(id) => <Origins id={id} origins={settings.origins} />}
      </Row>
    </div>
  );
}
