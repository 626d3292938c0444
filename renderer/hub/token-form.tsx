import { useEffect, useState, type ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Form, TextInput } from '../components/form.tsx';
import { Notice } from '../components/notice.tsx';
import { useSubmission } from '../components/use-submission.ts';
import { api } from '../connection/connection.ts';
import { toasts } from '../components/toasts.ts';
import { HubLink } from './hub-link.tsx';
import { readAccess, useHub } from '../state/hub.ts';

export function TokenForm({ onChange }: { onChange?: () => void }): ReactNode {
  const source = useHub(({ access }) => access?.token);
  const [token, setToken] = useState('');
  const { pending, error, submit } = useSubmission(true, '', async (change: () => Promise<string>) => {
    toasts.add({ title: await change() });
    setToken('');
    readAccess();
    onChange?.();
  });
  useEffect(readAccess, []);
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
      <Form className="flex gap-2" onSubmit={() => submit(save)}>
        <TextInput
          aria-label="Hugging Face token"
          placeholder={source === 'saved' ? 'Paste another token' : 'hf_…'}
          type="password"
          value={token}
          className="field h-9 min-w-0 flex-1 rounded-lg px-3"
          onChange={setToken}
        />
        <Button type="submit" size="medium" disabled={pending || token.trim() === ''}>
          {pending ? 'Checking…' : 'Save token'}
        </Button>
        {source === 'saved' && (
          <Button look="quiet" size="medium" disabled={pending} onClick={() => submit(remove)}>
            Remove
          </Button>
        )}
      </Form>
      {error !== null && <Notice level="error">{error}</Notice>}
    </div>
  );
}
