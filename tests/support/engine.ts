import { onTestFinished } from 'vitest';
import type { LoadOptions } from '../../contract/load-options.ts';
import { resolveSettings, type SettingsPatch } from '../../contract/settings.ts';
import { Activity } from '../../main/activity/activity.ts';
import { Engine } from '../../main/engine/supervisor/engine.ts';
import type { Surroundings } from '../../main/engine/supervisor/model-check.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import { textMessage, type GenerationEvent, type PromptMessage } from '../../main/inference/generation.ts';
import { byKind } from './parts.ts';

export const system = (content: string): PromptMessage => textMessage('system', content);
export const user = (content: string): PromptMessage => textMessage('user', content);
export const assistant = (content: string): PromptMessage => textMessage('assistant', content);

/** Tiny models are quickest on one thread, and without flash attention a cached prefix changes no logit. */
export const EXACT: LoadOptions = { gpuLayers: 0, threads: 1, flashAttention: false };

interface Watch {
  signal?: AbortSignal;
  onEvent?: (event: GenerationEvent) => void;
}

/** A real engine for one test. `ask` is greedy and short unless its settings say otherwise. */
export function startEngine(path: string, options: LoadOptions = EXACT, folders: Surroundings = {}) {
  const activity = new Activity();
  const engine = new Engine({ activity, ...folders });
  const model = { name: 'test-model', files: filesAt(path), options };
  onTestFinished(() => engine.close());

  async function ask(conversation: string | PromptMessage[], patch: SettingsPatch = {}, watch: Watch = {}) {
    const messages = typeof conversation === 'string' ? [user(conversation)] : conversation;
    const settings = resolveSettings({ temperature: 0, max_tokens: 16, ...patch });
    const events: GenerationEvent[] = [];
    for await (const event of engine.generate(model, { messages, settings }, watch.signal)) {
      events.push(event);
      watch.onEvent?.(event);
    }
    const last = events.at(-1);
    if (last?.type !== 'done') throw new Error('The reply did not end with `done`.');
    return {
      ...byKind(last.result),
      deltas: events.filter((event) => event.type === 'parts').map(byKind),
      notices: events.filter((event) => event.type === 'notice').map((event) => event.message),
      kinds: last.result.dispatch.map((outcome) => outcome.kind),
    };
  }
  return { engine, activity, model, ask };
}
