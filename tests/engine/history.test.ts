import { describe, expect, test } from 'vitest';
import type { PromptMessage } from '../../main/inference/generation.ts';
import { assistant, EXACT, startEngine, system, user } from '../support/engine.ts';
import { randomModel } from '../support/random-model.ts';

/** The random models have a token for each byte. */
const OPENING = '<|im_start|>assistant\n'.length - '<|im_start|>'.length + 1;
const filler = (length: number, word = 'lorem ') => word.repeat(length).slice(0, length);

describe.each(['llama', 'gemma3', 'lfm2', 'mamba'] as const)('prefix reuse on %s', (architecture) => {
  test('the next turn, a retry, a reworded reply and an edit all reuse, and match a cold reading', async () => {
    const path = await randomModel(architecture);
    const warm = startEngine(path);
    const cold = startEngine(path);
    async function turn(messages: PromptMessage[], max_tokens = 16) {
      const reply = await warm.ask(messages, { max_tokens });
      const fresh = await cold.ask(messages, { max_tokens: 16, reproducible: true });
      expect(fresh.usage.cached_tokens).toBe(0);
      expect(reply.tokens.slice(0, 16)).toEqual(fresh.tokens);
      return { ...reply, read: reply.usage.prompt_tokens - reply.usage.cached_tokens };
    }

    const opening = [system(filler(300)), user('First question')];
    const first = await turn(opening);

    const followUp = [...opening, assistant(first.text), user('Second')];
    // A reply long enough to push the whole prompt out of a sliding window's cache.
    const second = await turn(followUp, 600);
    expect(second.usage.cached_tokens).toBe(first.usage.prompt_tokens + 15);
    expect(second.kinds).toContain('prompt.reused');

    expect((await turn(followUp, 600)).read).toBeLessThanOrEqual(OPENING);

    // As when a template strips the reasoning from earlier replies.
    const reworded = await turn([...followUp, assistant('Only the answer'), user('Third')]);
    expect(reworded.usage.cached_tokens).toBeGreaterThanOrEqual(second.usage.prompt_tokens - OPENING);

    const edited = await turn([...opening, assistant(first.text), user('Second, edited')]);
    expect(edited.usage.cached_tokens).toBeGreaterThanOrEqual(first.usage.prompt_tokens - OPENING);

    const other = await turn([system(filler(300)), user('Another chat')]);
    expect(other.kinds.includes('prompt.read-again')).toBe(other.usage.cached_tokens < 300);
    if (architecture === 'llama') expect(other.usage.cached_tokens).toBeGreaterThan(300);
  });
});

describe('a full context', () => {
  test('drops the oldest turns, keeps the system prompt, and tells the user', async () => {
    const { ask } = startEngine(await randomModel('llama'), { ...EXACT, contextLength: 128 });
    const history = Array.from({ length: 10 }, (_, turn) => [
      user(filler(25, `q${turn} `)),
      assistant(filler(25)),
    ]).flat();
    const trimmed = await ask([system('Be brief.'), ...history, user('Last')]);
    expect(trimmed.notices).toEqual([expect.stringMatching(/oldest 20 messages were left out.*128 tokens/)]);

    const kept = await ask([system('Be brief.'), user('Last')]);
    expect(kept.notices).toEqual([]);
    expect(trimmed.usage.prompt_tokens).toBe(kept.usage.prompt_tokens);
    expect(trimmed.tokens).toEqual(kept.tokens);
  });

  test.each(['llama', 'lfm2'] as const)(
    'on %s, most turns past the limit read only the new message',
    async (architecture) => {
      const { ask } = startEngine(await randomModel(architecture), { ...EXACT, contextLength: 2048 });
      const messages = [system('Be brief.')];
      const readPastLimit: number[] = [];
      for (let turn = 0; turn < 70; turn++) {
        messages.push(user(filler(30, `q${turn} `)));
        const { text, usage, notices } = await ask(messages);
        messages.push(assistant(text));
        if (notices.length > 0) readPastLimit.push(usage.prompt_tokens - usage.cached_tokens);
      }
      expect(readPastLimit.length).toBeGreaterThan(40);
      expect(readPastLimit.filter((read) => read < 60).length / readPastLimit.length).toBeGreaterThan(0.85);
    },
  );

  test('a long reply takes room from the history, and goes on', async () => {
    const { ask } = startEngine(await randomModel('llama'), { ...EXACT, contextLength: 512 });
    const reply = await ask([user(filler(150)), assistant(filler(150)), user('Go on')], { max_tokens: 400 });
    expect(reply.tokens).toHaveLength(400);
    expect(reply.notices).toEqual([expect.stringMatching(/oldest 2 messages were left out/)]);
  });

  test('a reply that fills it ends there, and says so', async () => {
    const { ask } = startEngine(await randomModel('llama'), { ...EXACT, contextLength: 128 });
    const { usage, finishReason, notices } = await ask('Hello', { max_tokens: -1 });
    expect(usage.prompt_tokens + usage.completion_tokens).toBe(128);
    expect(finishReason).toBe('length');
    expect(notices).toEqual([expect.stringMatching(/filled the model's context of 128 tokens/)]);
  });

  test('a message too long for it is an error, and the next one works', async () => {
    const { ask } = startEngine(await randomModel('llama'), { ...EXACT, contextLength: 128 });
    await expect(ask(filler(500))).rejects.toThrow(/takes 519 tokens.*context of 128 tokens. Shorten it/);
    const next = await ask([user(filler(500)), user('Hello')]);
    expect(next.notices).toEqual([expect.stringMatching(/oldest message was left out/)]);
    expect(next.tokens).toEqual((await ask('Hello')).tokens);
  });
});
