import { DEFAULT_SETTINGS, type Stage } from '../../../../contract/settings.ts';
import { planStages } from '../../../sampler/stages.ts';
import type { Draft } from './draft.ts';
import type { Fields } from './fields.ts';
import { llamaOrder, readStages, textGenOrder, withEveryStage } from './order.ts';

/**
 * A preset holds an order for each of four back ends, and does not say which its author used. The first that
 * is there is taken, llama.cpp's foremost, and any other that would sample differently is named.
 */
export function copyOrder(draft: Draft, fields: Fields): void {
  const temperatureLast = fields.flag('temperature_last');
  const arrangements: Record<string, (listed: Stage[]) => Stage[]> = {
    samplers: llamaOrder,
    sampler_priority: (listed) => textGenOrder(listed, temperatureLast),
    sampler_order: withEveryStage,
    samplers_priorities: withEveryStage,
  };
  const orders = Object.entries(arrangements).flatMap(([key, arrange]) => {
    const listed = readStages(draft, fields, key);
    return listed ? [{ key, order: arrange(listed) }] : [];
  });
  if (!fields.has('sampler_priority') && (temperatureLast !== undefined || orders.length === 0)) {
    const implied = { key: 'temperature_last', order: textGenOrder(undefined, temperatureLast ?? true) };
    // Beside an order it only settles where the temperature goes, and is no rival to it otherwise.
    if (orders.length === 0) orders.push(implied);
    else if (isTemperatureLast(draft, orders[0]?.order) !== isTemperatureLast(draft, implied.order))
      orders.push(implied);
  }

  const [taken, ...others] = orders;
  if (!taken) return;
  draft.set('samplers', taken.order);
  const effect = running(draft, taken.order).join(', ');
  const rivals = others
    .filter(({ order }) => running(draft, order).join(', ') !== effect)
    .map(({ key }) => key);
  if (rivals.length === 0) return;
  draft.warnings.push(
    `The order of stages is that of ${taken.key}: ${effect}. For other back ends the file has another, in ${rivals.join(' and ')}.`,
  );
}

function running(draft: Draft, samplers: Stage[] = []): string[] {
  return planStages({ ...DEFAULT_SETTINGS, ...draft.settings, samplers }).stages;
}

function isTemperatureLast(draft: Draft, order?: Stage[]): boolean {
  return running(draft, order).at(-1) === 'temperature';
}
