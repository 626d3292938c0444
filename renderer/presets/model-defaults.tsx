import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { Virtualizer } from 'virtua';
import { audienceSchema, presetInUse, type Audience, type Preset } from '../../contract/presets.ts';
import { Button } from '../components/button.tsx';
import { Section } from '../components/section.tsx';
import { remoteModels, useModels } from '../state/model-actions.ts';
import { chooseDefault } from '../state/preset-actions.ts';
import { usePresets } from '../state/presets.ts';
import { useRemote } from '../state/remote.ts';

const AUDIENCES: Record<Audience, string> = { app: 'App', api: 'API' };

function ModelRow({ model, preset }: { model: string; preset: Preset }): ReactNode {
  const list = usePresets();
  const uses = audienceSchema.options.map((audience) => ({
    audience,
    used: presetInUse(list, { model, audience }),
  }));
  const others = uses.flatMap(({ audience, used }) =>
    used && used.id !== preset.id ? [`${AUDIENCES[audience]}: ${used.name}`] : [],
  );
  return (
    <div className="flex items-center gap-1.5 px-4 py-2.5">
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{model}</p>
        {others.length > 0 && <p className="truncate text-xs text-muted">{others.join(' · ')}</p>}
      </div>
      {uses.map(({ audience, used }) => {
        const chosen = used?.id === preset.id;
        return (
          <Button
            key={audience}
            aria-label={`${AUDIENCES[audience]} default for ${model}`}
            aria-pressed={chosen}
            className="w-17 aria-pressed:border-accent aria-pressed:text-accent"
            onClick={() => chooseDefault(model, audience, chosen ? null : preset.id)}
          >
            {chosen && <Check className="size-3.5" />}
            {AUDIENCES[audience]}
          </Button>
        );
      })}
    </div>
  );
}

export function ModelDefaults({ preset }: { preset: Preset }): ReactNode {
  const remotes = useRemote((remote) => remote.remotes);
  const usable = useModels().filter(({ problem, embeds }) => problem === null && !embeds);
  const models = [...usable, ...remoteModels({ remotes })];
  return (
    <Section
      title="Default for"
      help="The API has its own choice, so that a preset for stories never reaches a coding agent."
    >
      {models.length === 0 ? (
        <p className="rounded-xl border border-dashed border-line-strong p-4 text-center text-muted">
          Your models will be listed here.
        </p>
      ) : (
        <div className="max-h-64 overflow-y-auto rounded-xl border bg-raised [&_li+li]:border-t">
          <Virtualizer as="ul" item="li" data={models}>
            {({ name }) => <ModelRow key={name} model={name} preset={preset} />}
          </Virtualizer>
        </div>
      )}
    </Section>
  );
}
