import { resolveSettings } from '../../contract/settings.ts';
import type { Engine } from '../../main/engine/supervisor/engine.ts';
import type { LocalModel } from '../../main/inference/generation.ts';
import { follow } from '../../main/workspace/works/recording.ts';
import type { Row } from '../support/suite.ts';

const TOLERANCE = 0.1;
const REPLY_TOKENS = 8;

/** Has the model read and write about this many tokens, and returns how many its context then holds. */
export async function fill(engine: Engine, model: LocalModel, length: number): Promise<number> {
  const prompt = Array.from({ length: length - REPLY_TOKENS - 1 }, (_, index) => 1000 + index);
  const settings = resolveSettings({ max_tokens: REPLY_TOKENS, ignore_eos: true, seed: 1 });
  const events = engine.generate(model, { messages: [], raw: { prompt }, settings, origin: 'api' });
  const { usage } = await follow(events);
  return usage.prompt_tokens + usage.completion_tokens;
}

/** Both are in bytes. An estimate that is too far out makes the benchmark fail. */
export function estimateRow(
  estimate: number,
  measured: number,
  { note, ...labels }: Required<Pick<Row, 'name' | 'peer_name' | 'dispatch' | 'note'>>,
): Row {
  const error = estimate / measured - 1;
  const isOver = Math.abs(error) > TOLERANCE;
  if (isOver) process.exitCode = 1;
  return {
    ...labels,
    unit: 'MB',
    ours: estimate / 1e6,
    peer: measured / 1e6,
    speedup: null,
    note: `${error < 0 ? '' : '+'}${(100 * error).toFixed(1)}%${isOver ? ', OVER THE LIMIT' : ''}; ${note}`,
  };
}
