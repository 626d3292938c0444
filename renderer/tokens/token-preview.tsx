import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SettingsPatch } from '../../contract/settings.ts';
import { IconButton } from '../components/icon-button.tsx';
import { useAnswer } from '../state/use-answer.ts';
import { DistributionChart } from './distribution-chart.tsx';
import { select, useInspection, type Place } from './state.ts';

function Preview({ place, settings }: { place: Place; settings: SettingsPatch }): ReactNode {
  const { value, error, stale } = useAnswer(JSON.stringify([place, settings]), async (client) => {
    const step = await client.traces.step(place);
    return 'absence' in step ? step : { step, preview: await client.traces.preview({ ...place, settings }) };
  });
  return (
    <section aria-label="Token preview" aria-busy={stale} className="shrink-0 border-b px-5 pb-2">
      <div className="-mr-2.5 flex items-center justify-between">
        <h2 className="font-semibold">At token {(place.index + 1).toLocaleString('en-US')}</h2>
        <IconButton label="Close the preview" Icon={X} small onClick={() => select(null)} />
      </div>
      <div className="h-48.5 transition-opacity in-aria-busy:opacity-55 in-aria-busy:delay-300">
        {value && 'step' in value ? (
          <DistributionChart {...value} />
        ) : (
          <p className="grid h-full place-items-center text-center text-muted">
            {error ?? value?.absence ?? 'Starting the sampler…'}
          </p>
        )}
      </div>
    </section>
  );
}

/** What the settings on show do to the selected token, if there is one. */
export function TokenPreview({ settings }: { settings: SettingsPatch }): ReactNode {
  const place = useInspection((inspection) => inspection.place);
  return place && <Preview place={place} settings={settings} />;
}
