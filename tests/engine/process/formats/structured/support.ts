import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { partsOf, textOf } from '../../../../../contract/parts.ts';
import { resolveSettings, type SettingsPatch } from '../../../../../contract/settings.ts';
import { Activity } from '../../../../../main/activity/activity.ts';
import { ChatTemplate } from '../../../../../main/engine/chat-template/chat-template.ts';
import type { NativeConstraint } from '../../../../../main/engine/process/addon/constraint.ts';
import { ReplyText, type Pieces } from '../../../../../main/engine/process/formats/reply/reply-text.ts';
import { Vocabulary } from '../../../../../main/engine/process/formats/vocabulary.ts';
import { createConstraint } from '../../../../../main/engine/process/formats/constraint.ts';
import { PromptBuilder } from '../../../../../main/engine/process/prepare/prompt/prompt-builder.ts';
import { fittingPrompt } from '../../../../../main/engine/process/prepare/prompt/request-prompt.ts';
import { replyConstraint } from '../../../../../main/engine/process/prepare/reply-constraint.ts';
import { Engine } from '../../../../../main/engine/supervisor/engine.ts';
import { filesAt } from '../../../../../main/gguf/model-files.ts';
import type { GenerationEvent, GenerationRequest } from '../../../../../main/inference/generation.ts';
import { cpuLibrary } from '../../../../support/denoiser.ts';
import { EXACT, user } from '../../../../support/engine.ts';
import { FULL } from '../../../../support/full.ts';
import { llamaFixtures } from '../../../../support/llama-source.ts';
import { byKind } from '../../../../support/parts.ts';
import { randomModel } from '../../../../support/random-model.ts';

export { FULL };
export const SLOW = 'It takes seconds, so it is left to `npm run test:full`.';

export type Asked = Partial<Omit<GenerationRequest, 'settings'>> & { settings?: SettingsPatch };

export const templateNamed = (name: string) =>
  readFileSync(join(llamaFixtures(), 'templates', `${name}.jinja`), 'utf8');

const asText = (schema: unknown) => (typeof schema === 'string' ? schema : JSON.stringify(schema));

/** A test may give its schemas as objects. */
export const requestOf = ({ settings, tools, format, ...rest }: Asked): GenerationRequest => ({
  messages: [user('Hello')],
  ...rest,
  tools: tools?.map((tool) => ({ ...tool, parameters: asText(tool.parameters) })),
  format: format?.type === 'schema' ? { ...format, schema: asText(format.schema) } : format,
  settings: resolveSettings({ temperature: 0, max_tokens: 16, ...settings }),
});

/** One of llama.cpp's, or else one whose tokens are the 256 bytes and three control tokens. */
export async function openVocabulary(name?: string) {
  await cpuLibrary();
  return new Vocabulary(name ? join(llamaFixtures(), `ggml-vocab-${name}.gguf`) : await randomModel('llama'));
}

/** A preparing thread's part of a model. */
export function prompterOf(vocabulary: Vocabulary, chatTemplate = vocabulary.chatTemplate) {
  const template = new ChatTemplate({
    chatTemplate,
    bosText: vocabulary.bosText,
    eosText: vocabulary.eosText,
    formatBuiltIn: vocabulary.formatBuiltIn,
  });
  return new PromptBuilder(template, vocabulary, 32_768);
}

/** A request as far as the decode thread, with its grammar at hand. */
export function prepare(model: ReturnType<typeof prompterOf>, asked: Asked) {
  const { vocabulary } = model;
  const request = requestOf(asked);
  const plan = fittingPrompt(model, request);
  const { prompt, start, outcomes } = plan;
  const newText = (pieces: Pieces = vocabulary) => new ReplyText(pieces, request.settings.stop, start);
  const { constraint: spec, notices } = replyConstraint(request, plan, newText(), vocabulary);
  const constraint = spec && createConstraint(spec, vocabulary);
  const grammar = () => {
    if (!constraint) throw new Error('The request has no constraint.');
    constraint.rewind(0);
    return constraint;
  };
  const accepts = (reply: string | number[]) => {
    const walker = grammar();
    const tokens = typeof reply === 'string' ? vocabulary.tokenize(reply) : reply;
    for (const token of [...tokens, vocabulary.closing]) {
      if (!walker.allows(token)) return false;
      walker.push(token);
    }
    return true;
  };
  /** Streams tokens through the reply's text, and joins what comes out. */
  const read = (tokens: Iterable<number>, pieces?: Pieces) => {
    const text = newText(pieces);
    const sent = [...Array.from(tokens, (token) => text.push(token)), text.end()].flat();
    return {
      content: textOf(sent),
      reasoning: textOf(sent, 'reasoning'),
      pieces: partsOf(sent, 'tool-call'),
      calls: partsOf(text.parts, 'tool-call'),
    };
  };
  const kinds = outcomes.map(({ kind }) => kind);
  const notice = notices.map(({ message }) => message).join();
  return {
    prompt: vocabulary.spell(prompt.tokens),
    tokens: [...prompt.tokens],
    kinds,
    notice,
    grammar,
    accepts,
    read,
  };
}

export function allowedTokens(constraint: NativeConstraint, size: number) {
  const mask = constraint.allowed();
  const tokens: number[] = [];
  for (let token = 0; token < size; token++) {
    if (mask.length === 0 || ((mask[token >> 5] ?? 0) >>> (token & 31)) & 1) tokens.push(token);
  }
  return tokens;
}

export function seededRandom(seed: number) {
  let state = seed + 1;
  return () => (state = (state * 48_271) % 0x7fffffff) / 0x7fffffff;
}

const CLOSERS = ['"', ']', '}', ',', '<|"|>', '\n</parameter>', '>\n'];

/** A reply of a model that knows nothing, in bytes. It often tries to close something, so that it comes to an end. */
export function wander(constraint: NativeConstraint, vocabulary: Vocabulary, random: () => number) {
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)];
  const tokens: number[] = [];
  let intended: number[] = [];
  for (;;) {
    const allowed = allowedTokens(constraint, vocabulary.size);
    if (!allowed.includes(intended[0] ?? -1)) {
      const closers = [...CLOSERS.map((text) => [...Buffer.from(text)]), [vocabulary.closing]];
      intended = (random() < 0.3 && pick(closers.filter(([first = -1]) => allowed.includes(first)))) || [];
    }
    const token = intended.shift() ?? pick(allowed);
    if (token === undefined) throw new Error(`The grammar is stuck after ${vocabulary.spell(tokens)}`);
    if (token === vocabulary.closing) return tokens;
    constraint.push(token);
    tokens.push(token);
  }
}

/** What ajv has against a JSON text; empty if it is valid. */
export function validatorOf(schema: object) {
  const isOld = '$schema' in schema && String(schema.$schema).includes('draft-07');
  const options = { strict: false, ownProperties: true, multipleOfPrecision: 6, logger: false } as const;
  const ajv = isOld ? new Ajv(options) : new Ajv2020(options);
  addFormats.default(ajv);
  const validate = ajv.compile(schema);
  return (text: string) => (validate(JSON.parse(text)) ? '' : `${text}: ${ajv.errorsText(validate.errors)}`);
}

/** A real engine for the tests of one file, which closes it. */
export function sharedEngine(path: () => Promise<string>, options = {}) {
  const engine = new Engine({ activity: new Activity() });
  const model = async () => ({
    name: 'test-model',
    files: filesAt(await path()),
    options: { ...EXACT, contextLength: 1024, ...options },
  });
  let chosen: ReturnType<typeof model> | undefined;
  async function ask(asked: Asked) {
    const events: GenerationEvent[] = [];
    for await (const event of engine.generate(await (chosen ??= model()), requestOf(asked)))
      events.push(event);
    const last = events.at(-1);
    if (last?.type !== 'done') throw new Error('The reply did not end with `done`.');
    const counts = Object.fromEntries(last.result.dispatch.map(({ kind, count }) => [kind, count]));
    return { ...byKind(last.result), events, counts };
  }
  const count = async (asked: Asked) => engine.countTokens(await (chosen ??= model()), requestOf(asked));
  return { ask, count, close: () => engine.close() };
}
