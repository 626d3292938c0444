import { z } from 'zod';
import { textOf, type Part } from '../../../../contract/parts.ts';
import { integer } from '../../../../contract/settings.ts';
import type { SpeltLogprobs } from '../../../inference/generation.ts';
import { orderedObject } from '../../../support/exact-json.ts';
import { prepare, type Prepared } from '../core/ask.ts';
import { newId, seconds, type Exchange } from '../core/exchange.ts';
import { finite, logprobSettings, rivalCount } from '../core/logprobs.ts';
import { collect, copies, startReplies, type Finished, type Replies } from '../core/replies.ts';
import { DATA_EVENTS, stream, whole } from '../core/streams.ts';
import { invalid, openAiError } from '../http/errors.ts';
import { listOf, texts } from '../http/fields.ts';
import { deferred } from '../http/pace.ts';
import { commonFields, extras, formatFields, formatOf, MAX_CHOICES, usageOf } from './common.ts';

/** The protocol's own default, which its clients count on. */
const DEFAULT_MAX_TOKENS = 16;

const completionRequest = commonFields.omit({ top_logprobs: true }).extend({
  ...formatFields.shape,
  prompt: texts,
  suffix: z.string().optional(),
  n: integer(1, MAX_CHOICES).default(1),
  best_of: integer(1).optional(),
  echo: z.boolean().optional(),
  logprobs: rivalCount.optional(),
});
type CompletionRequest = z.infer<typeof completionRequest>;

export async function completions(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(completionRequest);
  const prompts = listOf(body.prompt);
  check(body, prompts);
  const { model, suffix, n } = body;
  const maxTokens = body.max_tokens ?? body.n_predict ?? DEFAULT_MAX_TOKENS;
  const settings = { ...body, max_tokens: maxTokens, ...logprobSettings(body.logprobs) };
  const requests: Prepared[] = [];
  for (const prompt of prompts) {
    const raw = { prompt, ...(suffix && { suffix }) };
    requests.push(
      ...copies(prepare(exchange, { model, messages: [], raw, format: formatOf(body), settings }), n),
    );
    await exchange.pace.rest();
  }
  const replies = await startReplies(exchange, requests, n);
  const head = {
    id: newId('cmpl-'),
    object: 'text_completion',
    created: seconds(),
    model: exchange.record.model,
  };
  const choice = choiceWriter(body, prompts);
  if (body.stream)
    return stream(exchange, DATA_EVENTS, chunks(exchange, body, head, choice, replies), openAiError);

  const results = await collect(replies);
  const choices = results.map((result, index) => choice(index, result, result));
  return whole(exchange, { ...head, choices, usage: usageOf(results, n), ...extras(exchange, results[0]) });
}

function check({ n, best_of: bestOf = n, echo, logprobs }: CompletionRequest, prompts: unknown[]): void {
  if (prompts.length * n > MAX_CHOICES)
    throw invalid('prompt', `asks, with n, for over ${MAX_CHOICES} replies`);
  if (bestOf > n) throw invalid('best_of', 'is not supported. Ask for n replies with logprobs, and choose');
  if (echo && logprobs !== undefined) throw invalid('echo', 'cannot go with logprobs: a prompt has none');
  if (echo && typeof prompts[0] !== 'string') throw invalid('echo', 'needs a prompt of text');
}

type ChoiceWriter = (
  index: number,
  piece: { parts: Part[]; logprobs: SpeltLogprobs[] },
  end?: Finished,
) => object;

/** Writes each choice, whole or a piece at a time. Offsets count from the start of the prompt. */
function choiceWriter({ n, echo, logprobs: rivals }: CompletionRequest, prompts: unknown[]): ChoiceWriter {
  const offsets = new Map<number, number>();
  return (index, { parts, logprobs: tokens }, end) => {
    const given = prompts[Math.floor(index / n)];
    const prompt = typeof given === 'string' ? given : '';
    const opening = echo && !offsets.has(index) ? prompt : '';
    let offset = offsets.get(index) ?? prompt.length;
    const logprobs = {
      tokens: tokens.map((token) => token.text),
      token_logprobs: tokens.map(({ logprob }) => finite(logprob)),
      top_logprobs: tokens.map((token) =>
        deferred(() =>
          orderedObject([...token.top.slice(0, rivals), token].map((one) => [one.text, finite(one.logprob)])),
        ),
      ),
      text_offset: tokens.map((token) => (offset += token.text.length) - token.text.length),
    };
    offsets.set(index, offset);
    return {
      index,
      text: opening + textOf(parts),
      logprobs: rivals === undefined ? null : logprobs,
      finish_reason: end ? (end.finishReason === 'stop' ? 'stop' : 'length') : null,
    };
  };
}

async function* chunks(
  exchange: Exchange,
  body: CompletionRequest,
  head: object,
  choice: ChoiceWriter,
  replies: Replies,
): AsyncGenerator<object> {
  const withUsage = body.stream_options?.include_usage === true;
  const base = { ...head, ...(withUsage && { usage: null }) };
  const results: Finished[] = [];
  for await (const event of replies) {
    if (event.type === 'piece' && event.piece.type === 'text')
      yield { ...base, choices: [choice(event.choice, { ...event, parts: [event.piece] })] };
    if (event.type !== 'done') continue;
    results[event.choice] = event.result;
    const last = choice(event.choice, { parts: [], logprobs: [] }, event.result);
    yield { ...base, choices: [last], ...extras(exchange, event.result) };
  }
  if (withUsage) yield { ...base, choices: [], usage: usageOf(results, body.n) };
}
