import { describe, expect, test } from 'vitest';
import { textOf, textParts } from '../../../contract/parts.ts';
import { MOST_RECORDS } from '../../../contract/reply-trace.ts';
import { resolveSettings } from '../../../contract/settings.ts';
import { TraceRecorder } from '../../../main/engine/process/text/trace-recorder.ts';
import { RECORD_WORDS, StepRecord } from '../../../main/sampler/trace-record.ts';
import { insertTrace, readTrace, traceBytes, type StoredTrace } from '../../../main/store/tables/traces.ts';
import { spell } from '../../../main/workspace/traces/trace.ts';
import { onlyLetters } from '../../engine/support/batcher.ts';
import { mockServer } from '../../inference/remotes/mock-server.ts';
import { TELLER_MODEL } from '../../support/diffusion-models.ts';
import { EXACT, user } from '../../support/engine.ts';
import { byKind } from '../../support/parts.ts';
import { randomModel } from '../../support/random-model.ts';
import { ENDLESS, eventually, lastMessage, roomyModel } from '../../support/services.ts';
import { inspection } from './support.ts';

const END_TOKEN = 257;
const SEEDED = { seed: 3, reproducible: false, max_tokens: 24, ignore_eos: true };
const THINKING = "{% for message in messages %}{{ message.content + '\\n' }}{% endfor %}<think>";
const code = (letter: string) => letter.charCodeAt(0);

const app = await inspection(await roomyModel(), { ...EXACT, speculation: false });
const { ask, chats, database, engine, inspect, library, model, preferences, traces } = app;
const absenceOf = (reply) => traces.overview(reply).absence;

async function generate(request, options = {}) {
  const choice = app.chooseModel(model);
  const events = engine.generate({ ...choice, options: { ...choice.options, ...options } }, request);
  return byKind((await Array.fromAsync(events)).at(-1).result);
}

describe('a trace', () => {
  test('changes no token, takes 512 bytes for each, and has the entropy of the whole row', async () => {
    const { result, request, overview } = await ask('Hi', {
      ...SEEDED,
      top_k: 0,
      top_p: 1,
      min_p: 0,
      temperature: 1,
      ignore_eos: false,
    });
    const untraced = await generate({ ...request, trace: false });
    expect(untraced).toMatchObject({ tokens: result.tokens });
    expect(untraced.trace).toBeUndefined();
    expect(result.trace.records.byteLength).toBe(512 * result.trace.tokens.length);
    // With no stage at all, the final distribution is the model's.
    const { entropies } = overview();
    expect(entropies.reduce((sum, entropy) => sum + entropy) / entropies.length).toBeCloseTo(
      result.gauges.mean,
      4,
    );
  });

  test('is not inherited by a model with another vocabulary', async () => {
    const first = await ask('Hi', SEEDED);
    const { request } = await first.branch(3, first.step(3).token);
    const inheritedTokens = {
      ...request.inheritedTokens,
      vocabularySize: request.inheritedTokens.vocabularySize + 1,
    };
    await expect(generate({ ...request, inheritedTokens })).rejects.toThrow('Another model of this name');
  });

  test('holds no token that a banned phrase took back, and names the ban', async () => {
    const free = await ask('Hi', { ...SEEDED, temperature: 0 });
    const phrase = textOf(free.message.parts).slice(8, 11);
    const at = textOf(free.message.parts).toLowerCase().indexOf(phrase.toLowerCase());
    const banned = await ask('Hi', { ...SEEDED, temperature: 0, banned_phrases: [phrase] });
    expect(banned.overview().texts.join('')).toBe(textOf(banned.message.parts));
    expect(banned.step(at).alternatives[0]).toMatchObject({
      token: free.step(at).token,
      fate: 'phrase',
      chance: 0,
    });
    for (const [index, token] of banned.result.tokens.entries())
      expect(banned.step(index)).toMatchObject({ token, picked: false });
  });

  test('names the tokens that a grammar rules out', async () => {
    const format = { type: 'grammar', gbnf: 'root ::= [a-m]{6}' };
    const { trace, text } = await generate({
      messages: [user('Hi')],
      settings: resolveSettings({ seed: 1 }),
      format,
      trace: true,
    });
    expect(text).toMatch(/^[a-m]{6}$/);
    for (let index = 0; index < 6; index++) {
      for (const { token, fate } of StepRecord.at(trace.records, index).listed) {
        expect(fate === 'grammar').toBe(token < code('a') || token > code('m'));
      }
    }
  });

  test('is the same under speculation', async () => {
    const settings = resolveSettings({ ...SEEDED, ...onlyLetters('ab'), max_tokens: 60, mirostat: 2 });
    const request = { messages: [user('abbabaab '.repeat(5))], settings, trace: true };
    const plain = await generate(request);
    const guessed = await generate(request, { speculation: true, draftModel: await randomModel('llama') });
    expect(guessed.dispatch.some(({ kind }) => /^speculation\..*accepted$/.test(kind))).toBe(true);
    expect(guessed.trace.tokens).toEqual(plain.trace.tokens);
    for (const index of plain.tokens.keys()) {
      const [ours, theirs] = [guessed, plain].map(({ trace }) => StepRecord.at(trace.records, index));
      expect(ours.drawn.token).toBe(plain.tokens[index]);
      expect(ours.drawn.chance).toBeCloseTo(theirs.drawn.chance, 3);
      expect(ours.entropy).toBeCloseTo(theirs.entropy, 3);
    }
  });

  test('tells reasoning from the answer, and drawn tokens from forced ones', async () => {
    const { name } = await library.resolve(await randomModel('qwen3', { chatTemplate: THINKING }));
    const { overview, message, at, branch, step } = await ask(
      'Hi',
      { ...SEEDED, ...onlyLetters('abc'), thinking_budget: 5 },
      name,
    );
    const { texts, reasoningTokens, probabilities } = overview();
    expect(texts.slice(0, reasoningTokens).join('')).toBe(`${textOf(message.parts, 'reasoning')}</think>`);
    expect(texts.slice(reasoningTokens).join('')).toBe(textOf(message.parts));
    expect(probabilities.slice(4, 6)).toEqual([expect.any(Number), null]);
    expect(traces.step(at(5)).absence).toMatch(/thinking budget/);

    const other = (index: number) =>
      step(index).alternatives.find(({ token }) => token > 96 && token < 123 && token !== step(index).token);
    const inAnswer = await branch(15, other(15).token);
    expect(textOf(inAnswer.message.parts, 'reasoning')).toBe(textOf(message.parts, 'reasoning'));
    expect(textOf(inAnswer.message.parts).slice(0, 3)).toBe(
      textOf(message.parts).slice(0, 2) + other(15).text,
    );
    const inReasoning = await branch(2, other(2).token);
    expect(textOf(inReasoning.message.parts, 'reasoning').slice(0, 3)).toBe(
      textOf(message.parts, 'reasoning').slice(0, 2) + other(2).text,
    );
  });

  test('keeps records up to its limit, and only the tokens after it', () => {
    const recorder = new TraceRecorder({ length: 0, inReasoning: false });
    for (let count = 0; count < MOST_RECORDS + 2; count++)
      recorder.add(1, new Uint32Array(RECORD_WORDS).fill(1));
    const vocabulary = {
      size: 2,
      endTokens: [],
      suppressedTokens: [],
      isControl: () => false,
      piece: () => [97],
    };
    const { tokens, records } = recorder.finish(new Int32Array(), vocabulary, { stages: [] });
    expect([tokens.length, records.length / RECORD_WORDS]).toEqual([MOST_RECORDS + 2, MOST_RECORDS]);
  });
});

describe('a branch', () => {
  test('from the token that was drawn repeats the reply, and from another parts there', async () => {
    const first = await ask('Hi', { ...SEEDED, ...onlyLetters('abcd') });
    const same = await first.branch(9, first.step(9).token);
    expect(textOf(same.message.parts).slice(0, 24)).toBe(textOf(first.message.parts));

    const { token, text } = first.step(9).alternatives.find((other) => other.token > 64 && other.token < 91);
    const other = await first.branch(9, token);
    expect(other.request.inheritedTokens.tokens).toEqual([...first.result.tokens.slice(0, 9), token]);
    expect(other.result.trace.prompt).toEqual(first.result.trace.prompt);
    expect(textOf(other.message.parts).slice(0, 10)).toBe(textOf(first.message.parts).slice(0, 9) + text);
    expect(other.overview().texts.join('')).toBe(textOf(other.message.parts));
    expect(other.overview().picks).toEqual([9]);
    expect(other.step(3)).toEqual(first.step(3));
    expect(other.step(9)).toEqual({ ...first.step(9), token, picked: true });
    expect((await other.branch(12, other.step(12).token)).step(9)).toEqual(other.step(9));
    expect(() => traces.branch(first.at(9), 99_999)).toThrow(/not among the alternatives/);
    expect(() => traces.step(first.at(99))).toThrow('This reply has only 24 tokens.');
  });

  test('may begin inside a character, or end the reply', async () => {
    // C3 A9 is é. Each is made the likeliest in turn, and the penalty keeps either from coming twice.
    const settings = {
      temperature: 0,
      max_tokens: 2,
      logit_bias: { 0xc3: 200, 0xa9: 100 },
      presence_penalty: 100,
      repeat_penalty: 100,
    };
    const whole = await ask('Hi', settings);
    expect(textOf(whole.message.parts)).toBe('é');
    expect(whole.overview().texts).toEqual(['', 'é']);
    expect(whole.step(0).alternatives.find(({ token }) => token === 0xc3).text).toBe('‹C3›');
    const again = await whole.branch(0, 0xc3);
    expect(textOf(again.message.parts).slice(0, 1)).toBe('é');

    const ended = await ask('Hi', { logit_bias: { [END_TOKEN]: 200 } });
    expect(ended.overview()).toMatchObject({ texts: ['<|im_end|>'], controls: [0] });
    chats.configure(ended.chatId, { systemPrompt: '', settings: SEEDED });
    expect((await ended.branch(0, END_TOKEN)).message).toMatchObject({
      parts: textParts(''),
      status: 'complete',
    });
  });

  test('by Continue goes on from the very tokens, or from the text where they spell more', async () => {
    const cut = await ask('Hi', { ...SEEDED, temperature: 0 });
    chats.continue(cut.chatId, cut.message.id, model);
    const longer = await inspect(cut.chatId);
    expect(longer.request.inheritedTokens.tokens).toEqual(cut.result.tokens);
    expect(longer.overview().texts.join('')).toBe(textOf(longer.message.parts));
    expect(longer.overview().probabilities).not.toContain(null);

    const stopped = await ask('Hi', {
      ...SEEDED,
      temperature: 0,
      stop: [textOf(cut.message.parts).slice(10, 14)],
    });
    chats.configure(stopped.chatId, { systemPrompt: '', settings: SEEDED });
    chats.continue(stopped.chatId, stopped.message.id, model);
    const resumed = await inspect(stopped.chatId);
    const { lead, texts } = resumed.overview();
    expect(lead.content).toBe(textOf(stopped.message.parts));
    expect(lead.content + texts.join('')).toBe(textOf(resumed.message.parts));
    const branched = await resumed.branch(4, resumed.step(4).token);
    expect(textOf(branched.message.parts).startsWith(textOf(resumed.message.parts))).toBe(true);
  });

  test('of a stopped reply starts with just what was seen', async () => {
    const chatId = chats.start('Hi', model, ENDLESS);
    await eventually(() => textOf(lastMessage(app, chatId).parts) !== '');
    chats.stop(chatId);
    await eventually(() => lastMessage(app, chatId).usage);
    const { id, text: content } = byKind(lastMessage(app, chatId));
    chats.configure(chatId, { systemPrompt: '', settings: { temperature: 0, max_tokens: 3 } });
    chats.continue(chatId, id, model);
    const { message, overview } = await inspect(chatId);
    expect([textOf(message.parts).slice(0, -3), overview().texts.join('')]).toEqual([
      content,
      textOf(message.parts),
    ]);
  });
});

describe('a reply with no trace says why', () => {
  test('switched off, edited, old or damaged', async () => {
    preferences.update({ traces: false });
    const off = await ask('Hi', SEEDED);
    preferences.update({ traces: true });
    expect(off.result.trace).toBeUndefined();
    expect(absenceOf(off.reply)).toMatch(/switched off/);
    expect(absenceOf({ ...off.reply, messageId: chats.edit(off.chatId, off.message.id, 'Mine') })).toMatch(
      /edited/,
    );
    database.prepare('DELETE FROM traces WHERE message_id = ?').run(off.message.id);
    expect(absenceOf(off.reply)).toMatch(/imported, or written before/);

    const { reply } = await ask('Hi', SEEDED);
    database.prepare("UPDATE traces SET records = x'01' WHERE message_id = ?").run(reply.messageId);
    expect(absenceOf(reply)).toMatch(/damaged/);
  });

  test('remote or diffusion', async () => {
    await app.remotes.add({ name: 'box', url: (await mockServer('vllm')).url });
    expect(absenceOf((await ask('Hi', {}, 'Big-70B@box')).reply)).toMatch(/remote engine/);
    const { name } = await library.resolve(TELLER_MODEL);
    expect(absenceOf((await ask('Hi', {}, name)).reply)).toMatch(/diffusion model/);
  });

  test('over the budget the oldest go, and any goes with its chat', async () => {
    traces.erase();
    const [first, second] = [await ask('Hi', SEEDED), await ask('Hi', SEEDED)];
    const third = await second.branch(5, second.step(5).token);
    const trace = readTrace(database, third.message.id) as StoredTrace;
    const budget = traceBytes(database) - 1;
    database.prepare('DELETE FROM traces WHERE message_id = ?').run(third.message.id);
    insertTrace(database, third.message.id, trace, budget);
    expect(traceBytes(database)).toBeLessThanOrEqual(budget);
    expect(absenceOf(first.reply)).toMatch(/made room/);
    expect(second.overview().texts).toHaveLength(24);

    database.prepare('DELETE FROM traces WHERE message_id = ?').run(second.message.id);
    expect(third.overview().probabilities.slice(5, 7)).toEqual([null, expect.any(Number)]);
    expect(traces.step(third.at(0)).absence).toMatch(/earlier version/);
    database.prepare('DELETE FROM chats WHERE id = ?').run(third.chatId);
    expect(traces.storage().bytes).toBe(0);
  });
});

test('bytes that are no whole character are spelt in hexadecimal', () => {
  expect(spell(Buffer.from([0x61, 0xf0, 0x9f]))).toBe('a‹F0 9F›');
  expect(spell(Buffer.from([0x80, 0x62, 0xc3, 0xa9]))).toBe('‹80›bé');
});
