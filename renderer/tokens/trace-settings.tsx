import { useId, useState, type ReactNode } from 'react';
import { formatBytes } from '../../contract/format.ts';
import { Button } from '../components/button.tsx';
import { FlagControl } from '../components/flag-control.tsx';
import { Fold } from '../components/fold.tsx';
import { api } from '../connection/connection.ts';
import { useRemote } from '../state/remote.ts';
import { attempt } from '../components/toasts.ts';
import { useAnswer } from '../state/use-answer.ts';
import { endInspection } from './state.ts';

function Storage(): ReactNode {
  const [erasures, setErasures] = useState(0);
  const [confirming, setConfirming] = useState(false);
  const { value, error } = useAnswer(String(erasures), (client) => client.traces.storage());

  async function erase(): Promise<void> {
    await api().traces.erase();
    endInspection();
    setErasures(erasures + 1);
  }

  return (
    <div className="mt-2 flex items-center justify-between gap-2">
      <p className="text-xs text-muted">
        {error ?? (value && `${formatBytes(value.bytes)} of ${formatBytes(value.budget)} in use`)}
      </p>
      <Button
        disabled={!value?.bytes}
        onBlur={() => setConfirming(false)}
        onClick={() => {
          if (confirming) attempt(erase);
          setConfirming(!confirming);
        }}
      >
        {confirming ? 'Erase for good?' : 'Erase all'}
      </Button>
    </div>
  );
}

/** Unlike the settings above it, this holds for every chat. */
export function TraceSettings(): ReactNode {
  const id = useId();
  const enabled = useRemote(({ preferences }) => preferences.traces ?? true);
  const summary = (
    <>
      <span className="flex-1 text-left font-semibold">Token inspector</span>
      {!enabled && <span className="text-xs text-muted">Off</span>}
    </>
  );
  return (
    <Fold summary={summary} className="border-t" triggerClassName="h-10 w-full rounded-sm">
      <div className="pb-4">
        <div className="flex items-center justify-between">
          <label htmlFor={id}>Keep traces</label>
          <FlagControl
            id={id}
            value={enabled}
            onChange={(traces) => attempt(() => api().preferences.update({ traces }))}
          />
        </div>
        <p id={`${id}-help`} className="mt-1 text-xs text-muted">
          In every chat, each new reply keeps the alternatives to its tokens. When the room runs out, the
          oldest go.
        </p>
        <Storage />
      </div>
    </Fold>
  );
}
