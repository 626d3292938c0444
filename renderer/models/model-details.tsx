import { useState, type ReactNode } from 'react';
import { create } from 'zustand';
import { formatCount } from '../../contract/format.ts';
import { kindOf, LOAD_OPTION_NAMES } from '../../contract/load-options.ts';
import { originOf, type Model } from '../../contract/models.ts';
import { Button } from '../components/button.tsx';
import { CopyButton } from '../components/copy-button.tsx';
import { Modal } from '../components/modal.tsx';
import { Notice, Notices } from '../components/notice.tsx';
import { api } from '../connection/connection.ts';
import { useInherited } from '../state/presets.ts';
import { useRemote } from '../state/remote.ts';
import { attempt } from '../components/toasts.ts';
import { factsOf } from './facts.ts';
import { MemoryMeter } from './memory-meter.tsx';
import { Companions } from './model-companions.tsx';
import { ModelLoad } from './model-load.tsx';
import { usePlan } from './use-plan.ts';

const useDetails = create<{ name: string | null }>(() => ({ name: null }));

export function showDetails(name: string): void {
  useDetails.setState({ name });
}

function close(): void {
  useDetails.setState({ name: null });
}

/** It turns into its own undoing, since a toast would lie behind the dialog. */
function ResetButton({ model: { name, load } }: { model: Model }): ReactNode {
  const [dropped, setDropped] = useState<Model['load']>();
  if (!load && !dropped) return null;
  function toggle(): void {
    setDropped(load);
    attempt(() =>
      api().models.changeLoad(load ? { name, reset: LOAD_OPTION_NAMES } : { name, set: dropped }),
    );
  }
  return (
    <Button look="quiet" onClick={toggle}>
      {load ? 'Reset settings' : 'Undo the reset'}
    </Button>
  );
}

function Facts({ model }: { model: Model }): ReactNode {
  const { path, source, trainedContextLength } = model;
  const trained = trainedContextLength ? [`trained on ${formatCount(trainedContextLength, 'token')}`] : [];
  return (
    <div className="text-muted select-text">
      <p className="text-ink">{[...factsOf(model), ...trained].join(' · ')}</p>
      {source && <p className="wrap-anywhere">{source}</p>}
      <div className="flex items-center gap-1">
        <p title={path} className="truncate">
          {path}
        </p>
        <CopyButton label="Copy the path" text={() => path} />
      </div>
    </div>
  );
}

function Details({ model }: { model: Model }): ReactNode {
  const { name, problem } = model;
  const inherited = useInherited(model, undefined);
  const planned = usePlan(name, inherited.load, problem === null);
  return (
    <Modal
      title={name}
      detail={originOf(model)}
      actions={<ResetButton model={model} />}
      className="max-w-2xl"
      onClose={close}
    >
      <div className="flex flex-col gap-3 overflow-y-auto px-5 pt-4">
        <Facts model={model} />
        {problem === null && kindOf(model) === 'autoregressive' && (
          <Companions model={model} load={inherited.load} plan={planned.plan} onDownload={close} />
        )}
        {problem !== null && <Notice level="error">{problem}</Notice>}
        <Notices level="warning" texts={inherited.warnings} />
        <div>
          <h3 className="text-xs font-medium text-muted">How it loads, from its next message</h3>
          <ModelLoad model={model} inherited={inherited} plan={planned.plan} />
        </div>
      </div>
      {problem === null && <MemoryMeter {...planned} />}
    </Modal>
  );
}

/** One model's facts, its load settings, and the memory that they come to. */
export function ModelDetails(): ReactNode {
  const name = useDetails((details) => details.name);
  const model = useRemote(({ models }) => models.find((other) => other.name === name));
  return model && <Details key={model.name} model={model} />;
}
