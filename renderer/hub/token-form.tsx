import { useEffect, useState, type ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { api } from '../connection/connection.ts';
import { messageOf, toasts } from '../components/toasts.ts';
import { HubLink } from './hub-link.tsx';
import { readAccess, useHub } from '../state/hub.ts';

export function TokenForm({ onChange }: { onChange?: () => void }): ReactNode {
  const source = useHub(({ access }) => access?.token);
  const [token, setToken] = useState('');
  const [asking, setAsking] = useState(false);
  const [error, setError] = useState<string | null>(null);
  useEffect(readAccess, []);

  async function change(work: () => Promise<string>): Promise<void> {
    setAsking(true);
    setError(null);
    try {
      toasts.add({ title: await work() });
      setToken('');
      readAccess();
      onChange?.();
    } catch (failure) {
      setError(messageOf(failure));
    } finally {
      setAsking(false);
    }
  }
  const save = async (): Promise<string> =>
    `Saved the token of ${(await api().hub.saveToken({ token })).account}`;
  const remove = (): Promise<string> =>
    api()
      .hub.removeToken()
      .then(() => 'Removed the token');

  if (source === 'environment') {
    return (
      <p className="text-muted">Gesso uses the token in HF_TOKEN. To use another, change that and restart.</p>
    );
  }
  return (
    <div className="flex flex-col gap-2">
      <p className="text-pretty text-muted">
        {source === 'saved' ? 'A token is saved' : 'A token opens gated and private models. It is kept'} on
        this computer, and sent only to Hugging Face. <HubLink path="settings/tokens">Make a token</HubLink>{' '}
        that can read.
      </p>
      <form
        className="flex gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          void change(save);
        }}
      >
        <input
          aria-label="Hugging Face token"
          placeholder={source === 'saved' ? 'Paste another token' : 'hf_…'}
          type="password"
          autoComplete="off"
          value={token}
          className="field h-9 min-w-0 flex-1 rounded-lg px-3"
          onChange={(event) => setToken(event.target.value)}
        />
        <Button type="submit" size="medium" disabled={asking || token.trim() === ''}>
          {asking ? 'Checking…' : 'Save token'}
        </Button>
        {source === 'saved' && (
          <Button look="quiet" size="medium" disabled={asking} onClick={() => void change(remove)}>
            Remove
          </Button>
        )}
      </form>
      {error !== null && <Notice level="error">{error}</Notice>}
    </div>
  );
}
