import type { ReactNode } from 'react';
import { DEFAULT_IDLE_MINUTES, DEFAULT_PROMPT_CACHE_MB, type LoadOptions } from '../../contract/engine.ts';
import { Fold } from '../components/fold.tsx';
import { api } from '../connection/connection.ts';
import { useRemote } from '../state/remote.ts';
import { attempt } from '../components/toasts.ts';
import { asLoadChange } from './load-change.ts';
import { CacheOption, ChoiceOption, NumberOption, TextOption, type Form } from './load-option-rows.tsx';
import { ROWS } from '../components/section.tsx';

const AUTOMATIC = { label: 'Automatic', value: undefined };
const SWITCH = [AUTOMATIC, { label: 'On', value: true }, { label: 'Off', value: false }];
const APPLE_SAMPLERS = [
  { label: 'Accelerate', value: 'accelerate' },
  { label: 'Metal', value: 'metal' },
] as const;
const CUDA_SAMPLERS = [{ label: 'CUDA', value: 'cuda' }] as const;

export function MoreOptions(form: Form): ReactNode {
  return (
    <div className="mt-3 -mb-3 divide-y border-t *:py-3">
      <CacheOption
        {...form}
        name="cacheTypeV"
        label="Value cache type"
        help="For values stored unlike the keys. A quantised one needs flash attention."
      />
      <NumberOption {...form} name="parallel" label="Requests at once" help="More wait their turn." />
      <ChoiceOption
        {...form}
        name="speculation"
        label="Guess ahead"
        help="Speeds up text that repeats the prompt."
        choices={SWITCH}
      />
      <TextOption
        {...form}
        name="draftModel"
        label="Draft model"
        help="A small model of the same family, to make the guesses."
        placeholder="None"
      />
      <NumberOption
        {...form}
        name="promptCacheMb"
        label="Prompt cache, in MB"
        help="Disk space that lets long chats reopen quickly. 0 keeps none."
        placeholder={String(DEFAULT_PROMPT_CACHE_MB)}
      />
      <ChoiceOption
        {...form}
        name="promptCacheApi"
        label="Keep API prompts on disk"
        help="Lets an agent’s long prompts outlast a restart. Off unless you turn it on."
        choices={SWITCH}
      />
      <TextOption
        {...form}
        name="affinity"
        label="Affinity"
        help="Pins threads on Linux: off, compact, node:N or numa-split."
        placeholder="off"
      />
    </div>
  );
}

/** The options that decide a model's memory and speed. `slider` goes under the context length. */
export function CommonOptions({ slider, ...form }: Form & { slider?: ReactNode }): ReactNode {
  const { cacheTypeK, cacheTypeV } = form.value;
  const values = cacheTypeK === cacheTypeV ? '' : ` Its values are ${cacheTypeV ?? 'automatic'}: see More.`;
  return (
    <>
      <NumberOption
        {...form}
        name="contextLength"
        label="Context length"
        help="How many tokens the model keeps in mind. More takes more memory."
      >
        {slider}
      </NumberOption>
      <NumberOption {...form} name="threads" label="Threads" help="How many processor cores to work with." />
      <NumberOption
        {...form}
        name="gpuLayers"
        label="GPU layers"
        help="How much of the model runs on the graphics card. 0 is none."
      />
      <CacheOption
        {...form}
        name="cacheTypeK"
        label="Cache type"
        help={`How the context is stored: f16, or smaller and less exact.${values}`}
      />
      <ChoiceOption
        {...form}
        name="flashAttention"
        label="Flash attention"
        help="Saves memory in long chats."
        choices={SWITCH}
      />
    </>
  );
}

function LoadOptionsFields(form: Form): ReactNode {
  const isMac = useRemote(({ info }) => info?.platform === 'darwin');
  return (
    <div className={ROWS}>
      <CommonOptions {...form} />
      <NumberOption
        {...form}
        name="idleMinutes"
        label="Idle minutes"
        help="An unused model is unloaded after this long. 0 is never."
        placeholder={String(DEFAULT_IDLE_MINUTES)}
      />
      <ChoiceOption
        {...form}
        name="sampler"
        label="Sampler"
        help="The reference is slow and plain, for comparing."
        choices={[
          AUTOMATIC,
          { label: 'Vector', value: 'cpu' },
          ...(isMac ? APPLE_SAMPLERS : CUDA_SAMPLERS),
          { label: 'Reference', value: 'reference' },
        ]}
      />
      <Fold summary="More" triggerClassName="font-medium">
        <MoreOptions {...form} />
      </Fold>
    </div>
  );
}

function changePreferred(change: LoadOptions): void {
  attempt(() => api().preferences.changeLoad(asLoadChange(change)));
}

export function LoadOptionsForm(): ReactNode {
  const value = useRemote(({ preferences }) => preferences.load);
  return <LoadOptionsFields value={value} onChange={changePreferred} />;
}
