import { resolveSettings, type SettingsPatch } from '../../../contract/settings.ts';
import type { GenerationRequest } from '../../../main/inference/generation.ts';
import type { Services } from '../../../main/services/services.ts';
import { user } from '../../support/engine.ts';
import { byKind } from '../../support/parts.ts';

export function requestWith(
  patch: SettingsPatch = {},
  more: Partial<GenerationRequest> = {},
): GenerationRequest {
  return {
    messages: [user('Hello')],
    settings: resolveSettings({ temperature: 0, max_tokens: 12, ...patch }),
    ...more,
  };
}

export async function replyFrom(services: Services, name: string, request = requestWith()) {
  const events = await Array.fromAsync(services.inference.generate(services.chooseModel(name), request));
  const last = events.at(-1);
  if (last?.type !== 'done') throw new Error('The reply did not end with `done`.');
  const notices = events.filter((event) => event.type === 'notice').map(({ message }) => message);
  return { ...byKind(last.result), events, notices };
}
