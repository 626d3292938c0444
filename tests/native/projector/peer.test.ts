import { expect, test } from 'vitest';
import type { Part } from '../../../contract/parts.ts';
import { resolveSettings } from '../../../contract/settings.ts';
import { LLAMA_RELEASE } from '../../../main/gguf/support.ts';
import type { GenerationRequest } from '../../../main/inference/generation.ts';
import { EXACT, startEngine } from '../../support/engine.ts';
import { CASES, CONTEXT_LENGTH, MAX_TOKENS, type Question } from './fixtures/cases.ts';
import peer from './fixtures/peer.json' with { type: 'json' };

function requestOf(question: Question): GenerationRequest {
  const parts = question.map((part): Part =>
    typeof part === 'string'
      ? { type: 'text', text: part }
      : { type: 'image', hash: part.hash, name: 'a.png' },
  );
  return {
    messages: [{ role: 'user', parts }],
    pictures: question.filter((part) => typeof part !== 'string'),
    settings: resolveSettings({ temperature: 0, max_tokens: MAX_TOKENS, thinking: false }),
  };
}

test('the record is of this release, and its replies depend on the pictures', () => {
  expect(peer.llamaCpp).toBe(LLAMA_RELEASE);
  const replies = Object.values(peer.replies).flatMap((list) => list.map(({ tokens }) => tokens.join()));
  expect(new Set(replies).size).toBe(replies.length);
});

test.each(['qwen35', 'gemma4', 'smolvlm'] as const)(
  'the greedy tokens of %s about pictures are llama-server’s',
  async (name) => {
    const { model: path, projector, imageTokens, questions } = await CASES[name]();
    const { engine, model } = startEngine(path, { ...EXACT, contextLength: CONTEXT_LENGTH, imageTokens });
    const seeing = { ...model, files: { ...model.files, projector } };
    const replies = [];
    for (const question of questions) {
      for await (const event of engine.generate(seeing, requestOf(question))) {
        if (event.type !== 'done') continue;
        replies.push({ promptTokens: event.result.usage.prompt_tokens, tokens: event.result.tokens });
      }
    }
    expect(replies).toEqual(peer.replies[name]);
  },
);
