import { X } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { adapterName, MOST_ADAPTERS, parseScale, type Adapter } from '../../contract/adapters.ts';
import { Button } from '../components/button.tsx';
import { Form, TextInput } from '../components/form.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Notice } from '../components/notice.tsx';
import { TypedField } from '../components/typed-field.tsx';
import { useSubmission } from '../components/use-submission.ts';
import { api } from '../connection/connection.ts';
import { useRemote } from '../state/remote.ts';
import type { ControlProps } from './setting-row.tsx';

interface RowProps {
  adapter: Adapter;
  onScale: (scale: number) => void;
  onRemove: () => void;
}

function AdapterRow({ adapter, onScale, onRemove }: RowProps): ReactNode {
  const id = useId();
  const name = adapterName(adapter);
  return (
    <li className="flex flex-wrap items-center gap-x-2 py-1.5 pr-1.5 pl-3">
      <div className="w-0 flex-1 select-text">
        <p className="truncate">{name}</p>
        <p title={adapter.path} className="truncate text-xs text-muted">
          {adapter.path}
        </p>
      </div>
      <label htmlFor={id} className="text-muted">
        Scale<span className="sr-only"> of {name}</span>
      </label>
      <TypedField
        id={id}
        label="The scale"
        text={String(adapter.scale)}
        className="w-16"
        parse={parseScale}
        onCommit={onScale}
        after={<IconButton label={`Remove ${name}`} Icon={X} onClick={onRemove} />}
      />
    </li>
  );
}

/** The field may be the last thing in sight. */
function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

interface Props extends ControlProps<Adapter[]> {
  /** The model that a new adapter must fit. A preset has none. */
  model?: string;
}

/** The adapters of a model or a preset, each with its scale, and a field that adds one. */
export function AdapterList({ id, value, model, onChange }: Props): ReactNode {
  const onDesktop = useRemote(({ info }) => info?.host === 'desktop');
  const [typed, setTyped] = useState('');
  const isBlank = typed.trim() === '';
  const { ready, pending, error, submit, clearError } = useSubmission(
    onDesktop || !isBlank,
    'Not added.',
    async () => {
      if (value.length >= MOST_ADAPTERS) throw new Error(`A model takes at most ${MOST_ADAPTERS} adapters.`);
      const chosen = isBlank ? await api().app.choosePath({ kind: 'adapter' }) : typed;
      if (chosen === null) return;
      const path = await api().models.checkAdapter({ path: chosen, model });
      if (value.some((other) => other.path === path)) throw new Error('That adapter is in the list already.');
      onChange([...value, { path, scale: 1 }]);
      setTyped('');
    },
  );

  function remove(adapter: Adapter): void {
    onChange(value.filter((other) => other !== adapter));
    // Its path is left in the field, so that a slip is undone by adding it again.
    if (isBlank) setTyped(adapter.path);
    clearError();
    document.getElementById(id)?.focus();
  }

  return (
    <div className="mt-2 flex min-w-0 basis-full flex-col gap-2">
      {value.length > 0 && (
        <ul className="divide-y rounded-lg border">
          {value.map((adapter) => (
            <AdapterRow
              key={adapter.path}
              adapter={adapter}
              onScale={(scale) =>
                onChange(value.map((other) => (other === adapter ? { ...other, scale } : other)))
              }
              onRemove={() => remove(adapter)}
            />
          ))}
        </ul>
      )}
      <Form className="flex gap-2" onSubmit={() => submit()}>
        <TextInput
          id={id}
          placeholder="The path of a GGUF file or a PEFT folder"
          aria-describedby={`${id}-help`}
          aria-invalid={error !== null}
          value={typed}
          className="field h-7 min-w-0 flex-1"
          onChange={(next) => {
            setTyped(next);
            clearError();
          }}
        />
        <Button type="submit" disabled={!ready}>
          {pending ? 'Checking…' : onDesktop && isBlank ? 'Choose an adapter…' : 'Add adapter'}
        </Button>
      </Form>
      {error !== null && (
        <div ref={reveal} className="scroll-mb-3">
          <Notice level="error">{error}</Notice>
        </div>
      )}
    </div>
  );
}
