import { resolveSettings, type SettingsPatch } from '../contract/settings.ts';
import { Activity } from '../main/activity/activity.ts';
import { Engine } from '../main/engine/supervisor/engine.ts';
import { textMessage, type GenerationResult, type LocalModel } from '../main/inference/generation.ts';
import { follow } from '../main/workspace/works/recording.ts';
import { realModel } from '../tests/support/real-model.ts';
import { interleave } from './support/interleave.ts';
import { SETTING_CASES } from './support/setting-cases.ts';
import { paired } from './support/statistics.ts';
import type { Row, Suite } from './support/suite.ts';

const TOKENS = 16;
const CASES = {
  default: SETTING_CASES.default,
  greedy: SETTING_CASES.greedy,
  'top-p and min-p, no top-k': { top_k: 0 },
} satisfies Record<string, SettingsPatch>;

const MEASURES: Record<string, [unit: string, (result: GenerationResult) => number]> = {
  sampling: ['µs/token', ({ timings }) => (1000 * timings.sample_ms) / TOKENS],
  'whole step': ['ms/token', ({ timings }) => timings.decode_ms / (TOKENS - 1)],
};

function reply(
  engine: Engine,
  model: LocalModel,
  patch: SettingsPatch,
  trace: boolean,
): Promise<GenerationResult> {
  const settings = resolveSettings({ ...patch, reproducible: false, max_tokens: TOKENS, ignore_eos: true });
  const messages = [textMessage('user', 'Tell me a long story about a lighthouse keeper.')];
  return follow(engine.generate(model, { messages, settings, trace }));
}

/** What a trace adds to replies from the engine process, wherever this machine runs the model. */
export const suite: Suite = async ({ quick }) => {
  const engine = new Engine({ activity: new Activity() });
  const model = { ...(await realModel()), options: { contextLength: 1024, speculation: false } };
  const rows: Row[] = [];
  try {
    await reply(engine, model, {}, true);
    for (const [name, patch] of Object.entries(CASES)) {
      const arm = (trace: boolean) => (seed: number) => reply(engine, model, { ...patch, seed }, trace);
      const results = await interleave(
        [
          ['traced', arm(true)],
          ['untraced', arm(false)],
        ],
        quick ? 16 : 100,
      );
      const [traced = [], untraced = []] = results.values();
      const dispatch = traced[0]?.dispatch.find(({ kind }) => kind.startsWith('sampler.'))?.kind ?? '';
      for (const [part, [unit, measure]] of Object.entries(MEASURES)) {
        const figures = paired(traced.map(measure), untraced.map(measure));
        rows.push({ name: `${part}, ${name}`, unit, peer_name: 'no trace', dispatch, ...figures });
      }
    }
    return rows;
  } finally {
    await engine.close();
  }
};
