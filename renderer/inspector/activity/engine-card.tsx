import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import type { Placement, ResidentModel } from '../../../contract/engine.ts';
import { formatBytes, formatCount } from '../../../contract/format.ts';
import { Button } from '../../components/button.tsx';
import { ProgressBar } from '../../components/progress-bar.tsx';
import { unloadModel } from '../../state/model-actions.ts';
import { useRemote } from '../../state/remote.ts';
import { CLOCK } from './swaps.tsx';

const BACKENDS: Record<Placement['backend'], string> = {
  cpu: 'CPU',
  metal: 'GPU, with Metal',
  cuda: 'GPU, with CUDA',
  vulkan: 'GPU, with Vulkan',
};

const DOTS = {
  idle: 'bg-line-strong',
  loading: 'animate-pulse bg-accent',
  ready: 'bg-healthy',
  failed: 'bg-danger',
};

function Facts({ model, placement }: { model: ResidentModel; placement: Placement }): ReactNode {
  const { memory, requests, unloadsAt } = model;
  const { backend, gpuLayers, totalLayers, contextLength, threads, logits } = placement;
  const { cpuExperts = 0, expertLayers = 0, expertCacheMb = 0, tensorSplit } = placement;
  const facts = {
    'Runs on': BACKENDS[backend],
    ...(backend !== 'cpu' && { 'Layers on the GPU': `${gpuLayers} of ${totalLayers}` }),
    ...(cpuExperts > 0 && { 'Experts on the CPU': `${cpuExperts} of ${formatCount(expertLayers, 'layer')}` }),
    ...(expertCacheMb > 0 && { 'Expert cache': formatBytes(expertCacheMb * 1e6) }),
    ...(tensorSplit !== undefined && { 'Layers on each GPU': tensorSplit.replaceAll(',', ', ') }),
    Threads: threads,
    Context: formatCount(contextLength, 'token'),
    Logits: logits === 'in-place' ? 'Read in place' : 'Copied',
    Memory: `About ${formatBytes(memory.ram + memory.vram)}`,
    ...(memory.vram > 0 && { 'Of that, on the GPU': formatBytes(memory.vram) }),
    ...(requests > 0 && { Answering: formatCount(requests, 'request') }),
    ...(unloadsAt !== null && { 'Unloads if unused': CLOCK.format(unloadsAt) }),
  };
  return (
    <dl className="flex flex-col gap-0.5">
      {Object.entries(facts).map(([term, value]) => (
        <div key={term} className="flex justify-between">
          <dt className="text-muted">{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Card(props: {
  state: keyof typeof DOTS;
  title: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="flex flex-col gap-2 rounded-xl border bg-raised px-3.5 py-3 select-text">
      <p className="flex items-center gap-2 font-medium">
        <span className={clsx('size-2 shrink-0 rounded-full', DOTS[props.state])} />
        <span className="flex-1 truncate">{props.title}</span>
        {props.action}
      </p>
      {props.children}
    </div>
  );
}

function ModelCard({ model }: { model: ResidentModel }): ReactNode {
  const { name, state, placement, progress, waitingFor } = model;
  const verb = placement ? 'Unload' : 'Cancel';
  const unload = (): void => {
    unloadModel(name);
  };
  const action = (
    <Button look="quiet" className="-my-1 -mr-2" aria-label={`${verb} ${name}`} onClick={unload}>
      {verb}
    </Button>
  );
  return (
    <Card state={state} title={name} action={action}>
      {placement ? (
        <Facts model={model} placement={placement} />
      ) : waitingFor.length > 0 ? (
        <p className="wrap-anywhere text-muted">Waits for {waitingFor.join(' and ')} to finish.</p>
      ) : (
        <ProgressBar label="Loading" share={progress} className="py-1" />
      )}
    </Card>
  );
}

export function EngineCard(): ReactNode {
  const engine = useRemote((remote) => remote.engine);
  const models = useRemote(({ residency }) => residency.models);
  return (
    <div className="flex flex-col gap-2">
      {engine.state === 'idle' && (
        <Card state="idle" title="No model is loaded">
          <p className="text-muted">One loads when it is needed.</p>
        </Card>
      )}
      {engine.state === 'failed' && (
        <Card state="failed" title={engine.model}>
          <p className="wrap-anywhere text-danger">{engine.error}</p>
        </Card>
      )}
      {models.map((model, index) => (
        <ModelCard key={index} model={model} />
      ))}
    </div>
  );
}
