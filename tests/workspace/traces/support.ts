import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import type { SettingsPatch } from '../../../contract/settings.ts';
import type { GenerationRequest, GenerationResult } from '../../../main/inference/generation.ts';
import { openServices } from '../../../main/services/services.ts';
import { EXACT } from '../../support/engine.ts';
import { finishedReply } from '../../support/services.ts';

export function present<Answer extends object>(answer: Answer | { absence: string }) {
  if ('absence' in answer) throw new Error(answer.absence);
  return answer;
}

/** The real services for a whole file, with what the engine was last asked and what it answered. */
export async function inspection(path: string, load = EXACT) {
  const home = mkdtempSync(join(tmpdir(), 'gesso-traces-'));
  const services = openServices({ home });
  afterAll(async () => {
    await services.close();
    rmSync(home, { recursive: true, force: true });
  });
  services.preferences.update({ load });
  const { name: model } = await services.library.resolve(path);
  const { chats, engine, traces } = services;

  const last = {} as { request: GenerationRequest; result: GenerationResult };
  const generate = engine.generate.bind(engine);
  engine.generate = async function* (choice, request, signal) {
    last.request = request;
    for await (const event of generate(choice, request, signal)) {
      if (event.type === 'done') last.result = event.result;
      yield event;
    }
  };

  /** The chat's last reply, once it has ended. */
  async function inspect(chatId: string) {
    const message = await finishedReply(services, chatId);
    if (message.error) throw new Error(message.error);
    const reply = { chatId, messageId: message.id };
    const at = (index: number) => ({ ...reply, index });
    return {
      ...last,
      chatId,
      message,
      reply,
      at,
      overview: () => present(traces.overview(reply)),
      step: (index: number) => present(traces.step(at(index))),
      branch: (index: number, token: number) => {
        traces.branch(at(index), token);
        return inspect(chatId);
      },
    };
  }

  const ask = (text: string, settings: SettingsPatch, name = model) =>
    inspect(chats.start(text, name, { systemPrompt: '', settings }));
  return { ...services, model, ask, inspect };
}
