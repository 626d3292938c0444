// The architectures that resources/catalogue.json recommends, each with its real chat template, on the real engine.
import { afterAll, describe, expect, test } from 'vitest';
import type { LoadOptions } from '../../contract/load-options.ts';
import { partsOf, textOf } from '../../contract/parts.ts';
import { resolveSettings, type SettingsPatch } from '../../contract/settings.ts';
import { Activity } from '../../main/activity/activity.ts';
import { Engine } from '../../main/engine/supervisor/engine.ts';
import { Planner } from '../../main/engine/supervisor/planner.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import type { GenerationRequest, PromptMessage } from '../../main/inference/generation.ts';
import { assistant, EXACT, system, user } from '../support/engine.ts';
import { temporaryHome } from '../support/home.ts';
import { randomModel } from '../support/random-model.ts';
import type { RandomArchitecture } from '../support/random-model-layouts.ts';
import { vocabularyOf } from '../support/random-model-vocabularies.ts';

const QWEN = {
  // One layer of four has attention, with 32 keys and 32 values.
  cachedPerToken: 64,
  thinking: { start: '', end: '</think>' },
  call: '<tool_call>\n<function=weather>\n<parameter=city>\nOslo\n</parameter>\n</function>\n</tool_call>',
};
const GEMMA = {
  // Of the two layers that see the whole context, one has a cache, with 64 keys and 64 values.
  cachedPerToken: 128,
  thinking: { start: '<|channel>thought\n', end: '<channel|>' },
  call: '<|tool_call>call:weather{city:<|"|>Oslo<|"|>}<tool_call|>',
};

const CITY = {
  type: 'object',
  properties: { city: { enum: ['Oslo'] } },
  required: ['city'],
  additionalProperties: false,
};
/** More than the tokens that either template puts between a message and its reply. */
const OPENING = 32;
/** Longer than a step, a sliding window and the shortest prompt that is kept on disk. */
const filler = (word: string) => word.repeat(400).slice(0, 400);

const planner = new Planner({ activity: new Activity() });
afterAll(() => planner.close());

async function contextBytes(architecture: RandomArchitecture, options: LoadOptions) {
  const files = filesAt(await randomModel(architecture));
  return (await planner.plan({ name: architecture, files, options: { gpuLayers: 0, ...options } })).context;
}

describe.each([
  ['qwen35', QWEN],
  ['qwen35moe', QWEN],
  ['gemma4', GEMMA],
] as const)('%s', async (architecture, expected) => {
  const model = { name: architecture, files: filesAt(await randomModel(architecture)), options: EXACT };
  const engine = new Engine({ activity: new Activity(), cacheFolder: temporaryHome() });
  afterAll(() => engine.close());

  const texts = vocabularyOf(architecture).tokens.map(({ text }, id) =>
    id < 128 ? String.fromCharCode(id) : text,
  );
  const spell = (tokens: number[]) => tokens.map((token) => texts[token]).join('');
  const tokensOf = (text: string) => (text.match(/<[^>]+>|./gs) ?? []).map((piece) => texts.indexOf(piece));

  async function ask(
    messages: PromptMessage[],
    patch: SettingsPatch = {},
    rest: Partial<GenerationRequest> = {},
  ) {
    const settings = resolveSettings({ temperature: 0, max_tokens: 16, thinking: false, ...patch });
    const last = (await Array.fromAsync(engine.generate(model, { messages, settings, ...rest }))).at(-1);
    if (last?.type !== 'done') throw new Error('The reply did not end with `done`.');
    const { parts, usage, dispatch } = last.result;
    return {
      ...last.result,
      messages,
      text: textOf(parts),
      reasoning: textOf(parts, 'reasoning'),
      read: usage.prompt_tokens - usage.cached_tokens,
      kinds: dispatch.map(({ kind }) => kind),
    };
  }

  /** A reproducible request runs alone and reads its whole prompt. It also empties the context. */
  async function expectAsAlone(replies: Awaited<ReturnType<typeof ask>>[]) {
    for (const { messages, tokens } of replies) {
      const alone = await ask(messages, { reproducible: true });
      expect(alone.usage.cached_tokens).toBe(0);
      expect(tokens.slice(0, 16)).toEqual(alone.tokens);
    }
  }

  test('loads with its logits in place, and replies by its own template', async () => {
    expect(await engine.load(model)).toMatchObject({ logits: 'in-place', contextLength: 4096 });
    const { text, kinds, dispatch } = await ask([system('Be brief.'), user('Hello')]);
    expect(text).toMatch(/^[ -~]{12,16}$/);
    expect(kinds).toContainEqual(expect.stringMatching(/^sampler\.\w+\.argmax\.in-place$/));
    expect(dispatch.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  test('is estimated by only those layers whose cache grows with the context', async () => {
    const contextLength = 65_536;
    const usual = await contextBytes(architecture, { contextLength });
    const quantised = await contextBytes(architecture, {
      contextLength,
      cacheTypeK: 'q8_0',
      cacheTypeV: 'q8_0',
    });
    // The working memory is the same for both.
    expect((usual - quantised) / (2 - 34 / 32) / contextLength).toBeCloseTo(expected.cachedPerToken, -1);
  });

  test('a second turn, a regenerated reply and an edit reuse their prefix, and match a cold reading', async () => {
    const opening = [system(filler('lorem ')), user('First question')];
    const first = await ask(opening);
    // Each template writes an earlier reply without the empty reasoning that it was begun with.
    const second = await ask([...opening, assistant(first.text), user('Second')], { max_tokens: 400 });
    const regenerated = await ask(second.messages);
    const edited = await ask([...opening, assistant(first.text), user('Second, edited')]);

    expect(second.usage.cached_tokens).toBeGreaterThan(first.usage.prompt_tokens - OPENING);
    expect(regenerated.read).toBeLessThan(OPENING);
    expect(edited.usage.cached_tokens).toBeGreaterThan(first.usage.prompt_tokens - OPENING);
    expect(edited.tokens).not.toEqual(regenerated.tokens);
    await expectAsAlone([second, regenerated, edited]);
  });

  test('more requests at once than it has slots each get the reply that they get alone', async () => {
    const prompts = ['a ', 'bc ', 'def ', 'gh ', 'i ', 'jkl '].map((word, index) =>
      filler(word).slice(index * 70),
    );
    const replies = await Promise.all(prompts.map((prompt) => ask([user(prompt)], { max_tokens: 200 })));
    expect(replies.flatMap(({ kinds }) => kinds)).toContain('batch.shared');
    expect(new Set(replies.map(({ text }) => text)).size).toBe(prompts.length);
    await expectAsAlone(replies);
  });

  test('thinks between its own markers, up to a budget', async () => {
    const { start, end } = expected.thinking;
    const reply = await ask(
      [user('Think.')],
      { thinking: true, thinking_budget: 12, max_tokens: 40 },
      // Qwen's template opens the reasoning. Gemma leaves that to the model, and random weights never would.
      start ? { inheritedTokens: { tokens: tokensOf(start), known: 0, vocabularySize: texts.length } } : {},
    );
    const [reasoning, answer] = spell(reply.tokens).replace(start, '').split(end);
    expect(reply.parts.map(({ type }) => type)).toEqual(['reasoning', 'text']);
    expect([reply.reasoning.trim(), reply.text.trim()]).toEqual([reasoning.trim(), answer.trim()]);
    expect(reply.kinds).toContain('reply.thinking-budget');
  });

  test('makes a required tool call in its own syntax, and reads the result', async () => {
    const tools = [{ name: 'weather', parameters: JSON.stringify(CITY), strict: true }];
    const question = user('Is it raining?');
    const forced = { tools, toolChoice: 'required', parallelToolCalls: false } as const;
    // Like a trained model, it takes a special token over that token's letters, and adds no white space.
    const logit_bias = Object.fromEntries(
      texts.map((text, id) => [id, id > 255 ? 50 : /\s/.test(text) ? -50 : 0]),
    );
    const { tokens, parts, usage, finishReason } = await ask(
      [question],
      { max_tokens: 200, logit_bias },
      forced,
    );
    expect([spell(tokens), finishReason]).toEqual([expected.call, 'stop']);
    expect(parts).toMatchObject([{ type: 'tool-call', name: 'weather', arguments: '{"city":"Oslo"}' }]);

    const [call] = partsOf(parts, 'tool-call');
    const result: PromptMessage = {
      role: 'tool',
      parts: [{ type: 'tool-result', callId: call.id, text: 'Dry' }],
    };
    const answer = await ask([question, { role: 'assistant', parts }, result], {}, { tools });
    expect(answer.usage.cached_tokens).toBeGreaterThan(usage.prompt_tokens - OPENING);
    expect(answer.kinds.filter((kind) => kind.startsWith('prompt.'))).toEqual(['prompt.reused']);
  });

  test('keeps to a JSON schema', async () => {
    const properties = { city: { enum: ['Oslo', 'Lima'] }, rain: { type: 'boolean' } };
    const schema = JSON.stringify({ ...CITY, properties, required: ['city', 'rain'] });
    const format = { type: 'schema', schema, strict: true } as const;
    const { text, finishReason } = await ask([user('Where?')], { max_tokens: 200 }, { format });
    expect(finishReason).toBe('stop');
    expect(JSON.parse(text)).toEqual({
      city: expect.stringMatching(/^(Oslo|Lima)$/),
      rain: expect.any(Boolean),
    });
  });

  test('speculates, and the reply is the same', async () => {
    // With two tokens to choose from, the reply soon repeats itself, which is what prompt lookup drafts from.
    const format = { type: 'grammar', gbnf: 'root ::= ("ab" | "ac"){200}' } as const;
    const reply = await ask([user('Repeat.')], { max_tokens: 300 }, { format });
    expect(reply.kinds).toContainEqual(expect.stringMatching(/^speculation\.(lookup|format)\.accepted$/));
    const plain = await ask(reply.messages, { max_tokens: 300, reproducible: true }, { format });
    expect(reply.tokens).toEqual(plain.tokens);
  });

  test('takes a conversation from the disk in a new process', async () => {
    const first = await ask([user(filler('ipsum '))]);
    const { pid } = engine;
    await engine.unload();
    const second = await ask([...first.messages, assistant(first.text), user('Go on')]);
    expect(engine.pid).not.toBe(pid);
    expect(second.kinds).toContain('prompt.cache.restored');
    expect(second.usage.cached_tokens).toBeGreaterThan(first.usage.prompt_tokens - OPENING);
    await expectAsAlone([second]);
  });
});

test.each(['qwen35', 'qwen35moe'] as const)(
  '%s is estimated with a recurrent state for each slot',
  async (architecture) => {
    // A delta net has four states of 64 by 64 and three earlier inputs of 512 channels, as 32-bit floats. The model
    // keeps three such, and a step's working memory holds two more: one layer's input and its output.
    const state = (3 + 2) * (4 * 64 * 64 + 3 * 512) * 4;
    const [one, five] = await Promise.all(
      [1, 5].map((parallel) =>
        contextBytes(architecture, { contextLength: 256, parallel, speculation: false }),
      ),
    );
    expect((five - one) / (4 * state)).toBeCloseTo(1, 1);
  },
);

test('speculation adds four snapshots of each slot’s state to the estimate, and one layer’s in working memory', async () => {
  const snapshot = (3 + 1) * (4 * 64 * 64 + 3 * 512) * 4;
  const [off, on] = await Promise.all(
    [false, true].map((speculation) =>
      contextBytes('qwen35', { contextLength: 256, parallel: 5, speculation }),
    ),
  );
  expect(on - off).toBe(5 * 4 * snapshot);
});
