import { z } from 'zod';
import { integer } from '../../../../contract/settings.ts';
import { embed } from '../core/embed.ts';
import type { Exchange } from '../core/exchange.ts';
import { name } from '../http/fields.ts';
import { whole } from '../core/streams.ts';
import { nanoseconds } from './answer.ts';

const common = z.object({ model: name.optional(), options: z.object({}).optional() });

const embedRequest = common.extend({
  input: z.union([z.string(), z.array(z.string())], { error: 'must be a text, or a list of texts' }),
  dimensions: integer(1).optional(),
  truncate: z.boolean().default(true),
});

export async function embedTexts(exchange: Exchange): Promise<Response> {
  const start = performance.now();
  const { model, input, dimensions, truncate } = await exchange.read(embedRequest);
  const { vectors, tokens } = await embed(exchange, model, [input].flat(), { dimensions, truncate });
  return whole(exchange, {
    model: exchange.record.model,
    embeddings: vectors,
    total_duration: nanoseconds(performance.now() - start),
    prompt_eval_count: tokens,
    ...exchange.warnings,
  });
}

/** The older route, for one text. */
export async function embedText(exchange: Exchange): Promise<Response> {
  const { model, prompt } = await exchange.read(common.extend({ prompt: z.string() }));
  const { vectors } = await embed(exchange, model, [prompt], { truncate: true });
  return Response.json({ embedding: vectors[0], ...exchange.warnings });
}
