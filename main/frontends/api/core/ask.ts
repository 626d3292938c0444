import { partsOf } from '../../../../contract/parts.ts';
import {
  textMessage,
  type GenerationRequest,
  type ModelChoice,
  type PromptMessage,
} from '../../../inference/generation.ts';
import type { Resolution } from '../../../settings/presets/resolve.ts';
import { invalid, refusing } from '../http/errors.ts';
import type { Exchange } from './exchange.ts';
import type { Purpose } from './served-models.ts';
import { isEphemeral, overridesIn, type SettingFields } from './settings.ts';

/** What a client asks for, in no protocol's words. */
export interface Ask extends Omit<GenerationRequest, 'settings' | 'canvas' | 'origin' | 'ephemeral'> {
  model: string | undefined;
  settings: SettingFields;
}

export interface Prepared {
  model: ModelChoice;
  request: GenerationRequest;
}

/** The model and the settings for a request: its own, over the model's preset for the API. */
export function resolveFor(
  exchange: Exchange,
  asked: string | undefined,
  fields: SettingFields = {},
  purpose?: Purpose,
): Resolution {
  const {
    models,
    services: { presets },
    record,
  } = exchange;
  const overrides = overridesIn(fields);
  const { preset: reference } = fields;
  const preset = reference === undefined ? undefined : refusing('preset', () => presets.find(reference).id);
  record.model = models.find(asked, purpose).name;
  const load = models.loadFor(record.model);
  const resolution = presets.resolve({
    model: record.model,
    audience: 'api',
    preset,
    overrides: { ...overrides, load },
  });
  for (const notice of resolution.notices) exchange.warn(notice);
  if (resolution.family === 'autoregressive') {
    exchange.leaveUnused(Object.keys(overrides.canvas), `${record.model} is not a diffusion model`);
  }
  return resolution;
}

/** Turns what was asked into what the engine takes. */
export function prepare(exchange: Exchange, { model: asked, settings: fields, ...content }: Ask): Prepared {
  checkToolChoice(content);
  const { model, family, settings, systemPrompt, canvas } = resolveFor(exchange, asked, fields, 'writing');
  const instructed = content.raw !== undefined || content.messages.some(({ role }) => role === 'system');
  const opening: PromptMessage[] =
    instructed || systemPrompt === '' ? [] : [textMessage('system', systemPrompt)];
  return {
    model,
    request: {
      ...content,
      messages: [...opening, ...answerable(exchange, content.messages)],
      settings,
      canvas: family === 'autoregressive' ? undefined : { settings: canvas, segments: [] },
      origin: 'api',
      ephemeral: isEphemeral(fields),
    },
  };
}

/** Takes a last message of the assistant's as the beginning of the reply. */
export function continuing(messages: PromptMessage[]): Pick<Ask, 'messages' | 'replyPrefix'> {
  const last = messages.at(-1);
  if (last?.role !== 'assistant' || partsOf(last.parts, 'tool-call').length > 0) return { messages };
  return { messages: messages.slice(0, -1), replyPrefix: { parts: last.parts } };
}

/** OpenAI and Ollama answer a system message by itself, but most templates need a turn of the user's. */
function answerable(exchange: Exchange, messages: PromptMessage[]): PromptMessage[] {
  const last = messages.at(-1);
  if (!last || messages.some(({ role }) => role !== 'system')) return messages;
  exchange.warn("There are only system messages, so the last is taken for the user's.");
  return messages.with(-1, { ...last, role: 'user' });
}

function checkToolChoice({ tools = [], toolChoice }: Pick<Ask, 'tools' | 'toolChoice'>): void {
  if (toolChoice === 'required' && tools.length === 0)
    throw invalid('tool_choice', 'needs at least one tool');
  if (typeof toolChoice === 'object' && !tools.some(({ name }) => name === toolChoice.name)) {
    throw invalid('tool_choice', `names "${toolChoice.name}", which is not among the tools`);
  }
}
