import type { OwnSettings } from '../../../../contract/presets.ts';
import type { GgufHeader } from '../../../gguf/header.ts';
import { Draft } from './draft.ts';
import { Fields } from './fields.ts';
import { llamaOrder, readStages } from './order.ts';

const PREFIX = 'general.sampling.';

/** The sampling that a GGUF's header recommends. */
export function fromGgufMetadata(metadata: GgufHeader['metadata']): OwnSettings {
  const entries = [...metadata].filter(([key]) => key.startsWith(PREFIX));
  const fields = new Fields(entries.map(([key, value]) => [key.slice(PREFIX.length), asWritten(value)]));
  const draft = new Draft();
  draft.copy(
    fields,
    [
      'top_k',
      'top_p',
      'min_p',
      'xtc_probability',
      'xtc_threshold',
      'mirostat',
      'mirostat_tau',
      'mirostat_eta',
    ],
    { temp: 'temperature', penalty_repeat: 'repeat_penalty', penalty_last_n: 'repeat_last_n' },
  );
  const stages = readStages(draft, fields, 'sequence');
  draft.set('samplers', stages && llamaOrder(stages));
  draft.finish(fields);
  return { settings: draft.settings, warnings: draft.warnings.map((warning) => PREFIX + warning) };
}

/** A float32 holds 0.95 as 0.949999988. */
function asWritten(value: string | number): string | number {
  return typeof value === 'string' || Number.isInteger(value) ? value : Number(value.toPrecision(7));
}
