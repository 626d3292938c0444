import { z } from 'zod';
import { integer } from '../../../../contract/settings.ts';
import { embed } from '../core/embed.ts';
import type { Exchange } from '../core/exchange.ts';
import { whole } from '../core/streams.ts';
import { label, listOf, name, texts } from '../http/fields.ts';
import { deferred } from '../http/pace.ts';

const embeddingRequest = z.object({
  model: name.optional(),
  input: texts,
  dimensions: integer(1).optional(),
  encoding_format: z.enum(['float', 'base64']).optional(),
  user: label,
});

export async function embeddings(exchange: Exchange): Promise<Response> {
  const { model, input, dimensions, encoding_format: encoding } = await exchange.read(embeddingRequest);
  const { vectors, tokens } = await embed(exchange, model, listOf(input), { dimensions });
  return whole(exchange, {
    object: 'list',
    model: exchange.record.model,
    data: vectors.map((vector, index) => ({
      object: 'embedding',
      index,
      embedding:
        encoding === 'base64'
          ? deferred(() => Buffer.from(Float32Array.from(vector).buffer).toString('base64'))
          : vector,
    })),
    usage: { prompt_tokens: tokens, total_tokens: tokens },
    ...exchange.warnings,
  });
}
