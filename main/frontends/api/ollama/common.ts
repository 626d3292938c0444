import { z } from 'zod';
import { integer } from '../../../../contract/settings.ts';
import type { Ask } from '../core/ask.ts';
import type { Block } from '../core/content.ts';
import { logprobSettings, rivalCount, rivalsWanted } from '../core/logprobs.ts';
import { inlineImage } from '../core/media.ts';
import { effortSchema, settingFields, thinkingAt } from '../core/settings.ts';
import { isObject } from '../http/body.ts';
import { listUpTo, MOST, name, schemaText, withoutNulls } from '../http/fields.ts';

/** Typed clients send null for each option that is not set. */
const options = z.preprocess(
  (given) => (isObject(given) ? withoutNulls(given) : given),
  settingFields.omit({ top_logprobs: true }).extend({ num_predict: integer(-2).optional() }),
);

const IMAGE_MARK = '[img]';

export const imagesField = listUpTo(MOST.images, z.string()).transform((images) =>
  images.map((image) => ({ media: inlineImage(image) })),
);

/** As in Ollama, each image takes the place of the next `[img]` in the text, or else goes before the text. */
export function withImages(text: string, images: Block[]): Block[] {
  const pieces = text.split(IMAGE_MARK);
  const marks = Math.min(pieces.length - 1, images.length);
  const placed = images.slice(0, marks).flatMap((image, index) => [{ text: pieces[index] ?? '' }, image]);
  const blocks = [...images.slice(marks), ...placed, { text: pieces.slice(marks).join(IMAGE_MARK) }];
  return blocks.filter((block) => !('text' in block) || block.text !== '');
}

export const commonFields = z.object({
  model: name.optional(),
  stream: z.boolean().default(true),
  format: z
    .union([z.enum(['', 'json']), schemaText], { error: 'must be "json" or a JSON Schema' })
    .optional(),
  think: z
    .union([z.boolean(), effortSchema], { error: 'must be true, false, low, medium or high' })
    .optional(),
  logprobs: z.boolean().optional(),
  top_logprobs: rivalCount.optional(),
  keep_alive: z.union([z.number(), name]).optional(),
  store: settingFields.shape.store,
  options: options.optional(),
});
export type CommonFields = z.infer<typeof commonFields>;

export function commonAsk(body: CommonFields): Pick<Ask, 'model' | 'format' | 'settings'> {
  const { model, format, think, store } = body;
  const { num_predict: limit, ...settings } = body.options ?? {};
  return {
    model,
    format: format === 'json' ? { type: 'json' } : format ? { type: 'schema', schema: format } : undefined,
    settings: {
      ...(think !== undefined && { thinking: think !== false }),
      ...(typeof think === 'string' && thinkingAt(think)),
      ...settings,
      ...(store === false && { store }),
      // -2 is "until the context is full", where every reply ends, and 0 is an option that was not set.
      ...(limit && { max_tokens: Math.max(limit, -1) }),
      ...logprobSettings(rivalsWanted(body)),
    },
  };
}
