import { useState, type ReactNode } from 'react';
import { integer, settingsSchema, type Settings } from '../../contract/settings.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { Button } from '../components/button.tsx';
import { Chips } from '../components/chips.tsx';
import { Form } from '../components/form.tsx';
import type { ControlProps } from './setting-row.tsx';

const biasSchema = settingsSchema.shape.logit_bias.valueType;

export function BiasControl({ id, value, onChange }: ControlProps<Settings['logit_bias']>): ReactNode {
  const [token, setToken] = useState('');
  const [bias, setBias] = useState('');
  const [error, setError] = useState<string | null>(null);
  const entries = Object.entries(value);

  function add(): void {
    const tokenId = parseNumber(token, integer(0));
    const parsed = parseNumber(bias, biasSchema);
    if (!tokenId.success) {
      setError('A token id must be a whole number of 0 or more');
    } else if (!parsed.success) {
      setError(`A bias ${parsed.error.issues[0]?.message ?? 'must be a number'}`);
    } else {
      onChange({ ...value, [tokenId.data]: parsed.data });
      setToken('');
      setBias('');
      setError(null);
      document.getElementById(id)?.focus();
    }
  }

  return (
    <>
      <Chips
        labels={entries.map(([tokenId, amount]) => `${tokenId}: ${amount}`)}
        onRemove={(index) => {
          onChange(Object.fromEntries(entries.toSpliced(index, 1)));
        }}
      />
      <Form className="flex min-w-0 basis-full gap-1.5" autoComplete="off" onSubmit={add}>
        <input
          id={id}
          value={token}
          placeholder="Token id"
          className="field h-7 min-w-0 flex-1"
          onChange={(event) => {
            setToken(event.target.value);
          }}
        />
        <input
          value={bias}
          aria-label="Bias"
          placeholder="Bias"
          className="field h-7 min-w-0 flex-1"
          onChange={(event) => {
            setBias(event.target.value);
          }}
        />
        <Button type="submit">Add</Button>
      </Form>
      {error !== null && (
        <p role="alert" className="mt-1 basis-full text-xs text-danger">
          {error}. Not saved.
        </p>
      )}
    </>
  );
}
