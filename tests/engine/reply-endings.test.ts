import { afterAll, describe, expect, test } from 'vitest';
import { textOf } from '../../contract/parts.ts';
import { ReplyText } from '../../main/engine/process/formats/reply/reply-text.ts';
import { fittingPrompt } from '../../main/engine/process/prepare/prompt/request-prompt.ts';
import { TokenReply } from '../../main/engine/process/text/token-reply.ts';
import { toolResult } from '../../main/inference/generation.ts';
import { user } from '../support/engine.ts';
import { byKind, toolCall } from '../support/parts.ts';
import { randomModel } from '../support/random-model.ts';
import {
  openVocabulary,
  prepare,
  prompterOf,
  requestOf,
  sharedEngine,
  templateNamed,
} from './process/formats/structured/support.ts';

const vocabulary = await openVocabulary();
const parameters = { type: 'object', properties: { script: { type: 'string' } }, required: ['script'] };
const tools = [{ name: 'act', parameters }];

const JSON_CALL = '{"name": "act", "arguments": {"script": "a END b"}}';
const HERMES = `<tool_call>\n${JSON_CALL}\n</tool_call>`;
const TAGGED =
  '<tool_call>\n<function=act>\n<parameter=script>\na END b\n</parameter>\n</function>\n</tool_call>';
const ARGUMENTS = '{"script": "a END b"}';

/** A template of each syntax, and calls as its model writes them. */
describe.each([
  ['Qwen-Qwen3-0.6B', `${HERMES}\n${HERMES}`],
  ['google-gemma-2-2b-it', HERMES],
  ['Qwen3-Coder', `${TAGGED}\n${TAGGED}`],
  ['mistralai-Mistral-Nemo-Instruct-2407', `[TOOL_CALLS][${JSON_CALL}, ${JSON_CALL}]`],
  ['Mistral-Small-3.2-24B-Instruct-2506', `[TOOL_CALLS]act[CALL_ID]abcdefghi[ARGS]${ARGUMENTS}`.repeat(2)],
  ['google-gemma-4-31B-it', '<|tool_call>call:act{script:<|"|>a END b<|"|>}<tool_call|>'.repeat(2)],
  ['openai-gpt-oss-120b', `<|channel|>commentary to=functions.act <|constrain|>json<|message|>${ARGUMENTS}`],
  ['meta-llama-Llama-3.1-8B-Instruct', `{"name": "act", "parameters": ${ARGUMENTS}}`],
])('a call for %s', (name, calls) => {
  const model = prompterOf(vocabulary, templateNamed(name));
  const { start } = fittingPrompt(model, requestOf({ tools }));
  function reply(written: string, reason: 'stop' | 'length' | 'cancelled', stop: string[] = []) {
    let streamed = '';
    const emit = (event) => {
      if (event.type === 'parts') streamed += textOf(event.parts);
    };
    const growing = new TokenReply(new ReplyText(vocabulary, stop, start), vocabulary, 0, { emit });
    for (const token of Buffer.from(written)) growing.addToken(token);
    const result = byKind(growing.finish(reason, []));
    expect(streamed).toBe(result.text);
    return result;
  }

  test('leaves no markup in the content, wherever it is cut short', () => {
    for (const before of ['', 'Let me look.']) {
      for (let cut = 0; cut <= calls.length; cut++) {
        for (const finishReason of ['length', 'cancelled'] as const) {
          const written = before + calls.slice(0, cut);
          expect(reply(written, finishReason), written).toMatchObject({ text: before, finishReason });
        }
      }
    }
  });

  test('that ends in the middle of its arguments has not finished', () => {
    expect(reply(calls.slice(0, calls.indexOf('END')), 'stop').finishReason).toBe('length');
  });

  test('is not cut by a stop string, but the text before it is', () => {
    const whole = reply(`So E${calls}`, 'stop', ['END', '\n', '"', '>']);
    expect(whole).toMatchObject({ text: 'So E', finishReason: 'stop' });
    expect(JSON.parse(whole.toolCalls.at(-1)?.arguments ?? '')).toEqual({ script: 'a END b' });
    const stopped = reply(`So END${calls}`, 'stop', ['END']);
    expect([stopped.text, stopped.stopString, stopped.toolCalls]).toEqual(['So ', 'END', []]);
  });

  test('in the history, and its schema, reach the prompt with their numbers and keys as written', () => {
    const schema =
      '{"type":"object","properties":{"7":{"type":"integer"},"3":{"type":"number","enum":[2.50]}}}';
    const parts = [toolCall('a', 'act', '{"22":1234567890123456789,"11":1.0}')];
    const { prompt } = prepare(model, {
      tools: [{ name: 'act', parameters: schema }],
      messages: [user('Go'), { role: 'assistant', parts }, toolResult('a', 'Done')],
    });
    // Gemma 4's template sorts keys. It and gpt-oss's show an enum only for a string.
    const sorts = name.includes('gemma-4');
    expect(prompt).toMatch(sorts ? /11:1\.0,22:1234567890123456789/ : /22\W+1234567890123456789\D+11\W+1\.0/);
    if (!sorts && !name.includes('gpt-oss')) expect(prompt).toMatch(/\b7\b.*\b3\b.*2\.50/s);
  });

  test('keeps the digits that the model wrote', () => {
    const numbers = '[1234567890123456789,1.0,1e400]';
    const written = calls.replace(/"a END b"|<\|"\|>a END b<\|"\|>|a END b/, numbers);
    expect(reply(written, 'stop').toolCalls[0]?.arguments).toContain(numbers);
  });
});

describe('on a model', () => {
  const { ask, close } = sharedEngine(() => randomModel('llama'));
  afterAll(close);

  test('a call that max_tokens cuts short finishes as length, with no content', async () => {
    const reply = await ask({ tools, toolChoice: 'required', settings: { max_tokens: 14 } });
    expect([reply.text.trim(), reply.finishReason]).toEqual(['', 'length']);
  });

  test('a stop string does not cut a reply that is held to a format', async () => {
    const reply = await ask({
      format: { type: 'grammar', gbnf: 'root ::= "a END b"' },
      settings: { stop: ['END'] },
    });
    expect(reply).toMatchObject({ text: 'a END b', finishReason: 'stop' });
    expect(reply.counts).toHaveProperty(['reply.stop.unused']);
  });
});
