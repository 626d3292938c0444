import { useState, type ComponentProps, type ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { api } from '../connection/connection.ts';
import { messageOf } from '../components/toasts.ts';

const EMPTY = { url: '', name: '', key: '' };

export function AddRemote(): ReactNode {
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
