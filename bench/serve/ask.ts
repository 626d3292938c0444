import { resolveSettings, type SettingsPatch } from '../../contract/settings.ts';
import type { Engine } from '../../main/engine/supervisor/engine.ts';
import type { GenerationResult, LocalModel, PromptMessage } from '../../main/inference/generation.ts';

/** A whole reply. It is seeded, yet free to reuse a prompt and to guess ahead. */
export async function ask(
  engine: Engine,
  model: LocalModel,
  messages: PromptMessage[],
  patch: SettingsPatch,
): Promise<GenerationResult> {
  const settings = resolveSettings({ seed: 1, reproducible: false, ...patch });
  for await (const event of engine.generate(model, { messages, settings })) {
    if (event.type === 'done') return event.result;
  }
  throw new Error('The engine gave no result.');
}
