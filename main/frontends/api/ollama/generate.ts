import { z } from 'zod';
import { textOf, type Part } from '../../../../contract/parts.ts';
import { textMessage } from '../../../inference/generation.ts';
import type { Exchange } from '../core/exchange.ts';
import { TEXT_ONLY } from '../core/media.ts';
import { invalid } from '../http/errors.ts';
import { answer, loadOrUnload } from './answer.ts';
import { commonFields } from './common.ts';
import { contextOf, contextSchema, conversationIn } from './context.ts';

const generateRequest = commonFields.extend({
  prompt: z.string().default(''),
  suffix: z.string().optional(),
  system: z.string().optional(),
  raw: z.boolean().optional(),
  images: z.array(z.unknown()).max(0, { error: TEXT_ONLY }).optional(),
  template: z
    .enum(['', '{{ .Prompt }}'], {
      error: 'is not supported: Gesso runs no Go templates. Send the whole prompt with raw',
    })
    .optional(),
  context: contextSchema.optional(),
});

export async function generate(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(generateRequest);
  const { prompt, suffix, system } = body;
  if (prompt === '' && !suffix) return loadOrUnload(exchange, body, wrap);
  if (body.raw === true || Boolean(suffix) || Boolean(body.template)) {
    if (system) exchange.leaveUnused(['system'], 'the prompt is raw');
    if (body.context?.length) throw invalid('context', 'cannot go with a raw prompt');
    return answer(exchange, body, { messages: [], raw: { prompt, suffix } }, wrap);
  }
  const opening = system ? [textMessage('system', system)] : [];
  const turns = [...(conversationIn(body.context) ?? []), textMessage('user', prompt)];
  return answer(exchange, body, { messages: [...opening, ...turns] }, (parts, result) => ({
    ...wrap(parts),
    ...(result && { context: contextOf([...turns, { role: 'assistant', parts: result.parts }]) }),
  }));
}

function wrap(parts: Part[]): object {
  const reasoning = textOf(parts, 'reasoning');
  return { response: textOf(parts), ...(reasoning && { thinking: reasoning }) };
}
