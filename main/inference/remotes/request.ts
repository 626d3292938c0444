import { textOf } from '../../../contract/parts.ts';
import { REMOTE_KIND_TITLES, type RemoteKind, type RemoteModel } from '../../../contract/remotes.ts';
import { parseExact } from '../../support/exact-json.ts';
import type { Format, GenerationRequest } from '../generation.ts';
import { RequestError } from '../request-error.ts';
import { DIALECTS, type Dialect } from './dialects.ts';
import { spellMessages } from './messages.ts';
import { mapSettings } from './settings.ts';

/** For a raw completion, on a server that must be given some limit. */
const RAW_LIMIT = 2048;

export interface RemoteRequest {
  path: string;
  body: object;
  /** The settings that the server is not told. */
  unsupported: string[];
}

/** A sampling setting that the server lacks is left out and named. A format that it lacks refuses the request. */
export function remoteRequest(
  model: RemoteModel,
  kind: RemoteKind,
  request: GenerationRequest,
): RemoteRequest {
  const { raw, canvas, format, toolChoice = 'auto', origin } = request;
  const dialect = DIALECTS[kind];
  const refuse = (what: string): never => {
    throw new RequestError(
      'invalid',
      `${model.name} cannot ${what}: it is on a remote ${REMOTE_KIND_TITLES[kind]} engine.`,
    );
  };
  if (canvas?.segments.length) refuse('fill a canvas');
  if (raw?.suffix && kind !== 'generic') refuse('fill in before a suffix');

  const mappings = { ...dialect.settings };
  // Servers give tokens as text, which is what the API passes on. A result's own logprobs are by id.
  if (!raw && origin === 'api') {
    mappings.top_logprobs = ({ top_logprobs }) => (top_logprobs > 0 ? { logprobs: true, top_logprobs } : {});
  }
  // A server would stop in the middle of the JSON, and call the reply finished.
  const hasFreeText = !format && (toolChoice === 'auto' || toolChoice === 'none');
  const settings = hasFreeText ? request.settings : { ...request.settings, stop: [] };
  const { fields, unsupported } = mapSettings(settings, mappings, model.contextLength);
  const named: string[] = [...unsupported, ...Object.keys(canvas?.settings ?? {})];
  if (!hasFreeText && request.settings.stop.length > 0) named.push('stop with a format or a required call');
  const endless = raw && settings.max_tokens < 0;
  if (endless && dialect.unlimited === undefined) named.push(`max_tokens -1 (${RAW_LIMIT} is used)`);

  const body = {
    model: model.id,
    stream: true,
    stream_options: { include_usage: true },
    // The server then keeps what it caches for the API apart from what it caches for the app.
    ...(origin === 'api' && (kind === 'vllm' || kind === 'sglang') && { cache_salt: 'gesso-api' }),
    ...fields,
    ...(endless && { max_tokens: dialect.unlimited === undefined ? RAW_LIMIT : dialect.unlimited }),
    ...(raw ?? conversation(request, dialect) ?? refuse('carry on with that reply')),
    ...(format && (formatFields(format, dialect) ?? refuse('follow a GBNF grammar'))),
    ...toolFields(request, kind),
  };
  return { path: raw ? 'completions' : 'chat/completions', body, unsupported: named };
}

function conversation(request: GenerationRequest, dialect: Dialect): object | undefined {
  const { replyPrefix } = request;
  const history = spellMessages(request, dialect);
  if (!replyPrefix) return { messages: history };
  if (!dialect.continues || 'tokens' in replyPrefix || textOf(replyPrefix.parts, 'reasoning') !== '')
    return undefined;
  return {
    messages: [...history, { role: 'assistant', content: textOf(replyPrefix.parts) }],
    continue_final_message: true,
    add_generation_prompt: false,
  };
}

function formatFields(format: Format, dialect: Dialect): object | undefined {
  if (format.type === 'grammar') return dialect.grammar?.(format.gbnf);
  if (format.type === 'json') return { response_format: { type: 'json_object' } };
  const named = { name: 'reply', schema: parseExact(format.schema), strict: format.strict };
  return { response_format: { type: 'json_schema', json_schema: named } };
}

function toolFields(
  { tools = [], toolChoice = 'auto', parallelToolCalls }: GenerationRequest,
  kind: RemoteKind,
): object {
  if (tools.length === 0) return {};
  const spell = (offered: typeof tools, choice: unknown): object => ({
    tools: offered.map((tool) => ({
      type: 'function',
      function: { ...tool, parameters: parseExact(tool.parameters) },
    })),
    tool_choice: choice,
    parallel_tool_calls: parallelToolCalls,
  });
  if (typeof toolChoice === 'string') return spell(tools, toolChoice);
  // llama-server takes a named choice for "auto", without a word.
  if (kind === 'llama-server')
    return spell(
      tools.filter(({ name }) => name === toolChoice.name),
      'required',
    );
  return spell(tools, { type: 'function', function: toolChoice });
}
