import { ArrowRight, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Alias } from '../../contract/api.ts';
import { Button } from '../components/button.tsx';
import { Form, TextInput } from '../components/form.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { ROWS } from '../components/section.tsx';
import { remoteModels, useCurrentModel, useModels } from '../state/model-actions.ts';
import { useRemote } from '../state/remote.ts';
import { changeApi } from '../state/api-server.ts';

const ROW = 'flex items-center gap-2.5';

interface ModelSelectProps {
  label: string;
  value: string;
  onChange: (name: string) => void;
}

function ModelSelect({ label, value, onChange }: ModelSelectProps): ReactNode {
  const remotes = useRemote((remote) => remote.remotes);
  const names = [...useModels(), ...remoteModels({ remotes })].map(({ name }) => name);
  const missing = value !== '' && !names.includes(value);
  return (
    <>
      <ArrowRight className="text-muted" />
      <select
        aria-label={label}
        aria-invalid={missing}
        value={value}
        className="field h-7 min-w-0 flex-1 truncate px-1.5"
        onChange={(event) => onChange(event.target.value)}
      >
        {missing && <option value={value}>{value} (removed)</option>}
        {names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </>
  );
}

export function Aliases({ aliases }: { aliases: Alias[] }): ReactNode {
  const current = useCurrentModel();
  const [typed, setTyped] = useState('');
  const [chosen, setChosen] = useState<string>();
  const added = { name: typed.trim(), model: chosen ?? current ?? '' };

  function add(): void {
    const others = aliases.filter(({ name }) => name.toLowerCase() !== added.name.toLowerCase());
    changeApi({ aliases: [...others, added] });
    setTyped('');
  }

  return (
    <div className={ROWS}>
      {aliases.map(({ name, model }, index) => (
        <div key={name} className={ROW}>
          <code className="min-w-0 flex-1 truncate px-2.5 select-text">{name}</code>
          <ModelSelect
            label={`Model for ${name}`}
            value={model}
            onChange={(other) => changeApi({ aliases: aliases.with(index, { name, model: other }) })}
          />
          <span className="flex w-12 justify-end">
            <IconButton
              label={`Remove ${name}`}
              Icon={Trash2}
              onClick={() => changeApi({ aliases: aliases.toSpliced(index, 1) })}
            />
          </span>
        </div>
      ))}
      <Form className={ROW} onSubmit={() => add()}>
        <TextInput
          aria-label="New alias"
          placeholder="gpt-4o, or claude-*"
          value={typed}
          className="field h-7 min-w-0 flex-1"
          onChange={setTyped}
        />
        <ModelSelect label="Model for the new alias" value={added.model} onChange={setChosen} />
        <Button type="submit" className="w-12" disabled={added.name === '' || added.model === ''}>
          Add
        </Button>
      </Form>
    </div>
  );
}
