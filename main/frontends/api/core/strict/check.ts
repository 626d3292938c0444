// A local model is held to a strict schema as it writes. A remote engine or a diffusion model is checked afterwards.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { partsOf, textOf } from '../../../../../contract/parts.ts';
import type {
  GenerationRequest,
  GenerationResult,
  JsonSchema,
  ModelChoice,
} from '../../../../inference/generation.ts';
import { entryPoint } from '../../../../support/installation.ts';
import { ApiError } from '../../http/errors.ts';

const MOST_SECONDS = 20;

/** A JSON text, what errors call it, and the schema that it has to satisfy. */
export interface Claim {
  title: string;
  json: string;
  schema: JsonSchema;
}

/** Throws if a finished reply breaks a strict schema. */
export async function checkStrict(
  model: ModelChoice,
  request: GenerationRequest,
  result: GenerationResult,
  signal: AbortSignal,
): Promise<void> {
  const { format, tools = [], canvas } = request;
  const { finishReason, parts } = result;
  const toolCalls = partsOf(parts, 'tool-call');
  if (finishReason !== 'stop' || (model.kind === 'local' && !canvas)) return;
  const claims = toolCalls.flatMap(({ name, arguments: json }): Claim[] => {
    const tool = tools.find((each) => each.name === name);
    return tool?.strict ? [{ title: `call of ${name}`, json: json || '{}', schema: tool.parameters }] : [];
  });
  if (format?.type === 'schema' && format.strict && toolCalls.length === 0)
    claims.push({ title: 'reply', json: textOf(parts), schema: format.schema });
  const fault = claims.length > 0 && (await faultIn(claims, signal));
  if (!fault) return;
  throw new ApiError(
    'invalid_request',
    `Gesso cannot hold ${model.name} to a strict schema as it writes, and its ${fault}. Ask again, use a local autoregressive model, or set strict to false.`,
  );
}

/** On a thread of its own, since a schema takes a while to compile and a pattern can take for ever to match. */
async function faultIn(claims: Claim[], signal: AbortSignal): Promise<string | undefined> {
  const worker = new Worker(entryPoint('frontends/api/core/strict/worker'), { workerData: claims });
  const late = AbortSignal.timeout(MOST_SECONDS * 1000);
  try {
    const [fault] = (await once(worker, 'message', { signal: AbortSignal.any([signal, late]) })) as [string?];
    return fault;
  } catch (error) {
    if (late.aborted) return `reply could not be checked in ${MOST_SECONDS} seconds`;
    throw error;
  } finally {
    void worker.terminate();
  }
}
