import { z } from 'zod';
import { imageElsewhere, inlineImage, type Media } from '../core/media.ts';
import { label, name } from '../http/fields.ts';

/** With `detail: "low"`, OpenAI shows its model a picture of at most this side. */
const LOW_DETAIL_SIDE = 512;

const detail = z.enum(['auto', 'low', 'high', 'original']).nullish();
type Detail = z.infer<typeof detail>;

/** In chat completions. Some clients write the URL in place of its object. */
export const imageUrlPart = z
  .object({
    type: z.literal('image_url'),
    image_url: z.union([z.string(), z.object({ url: z.string(), detail })], {
      error: 'must be an object with a url',
    }),
    cache_control: label,
  })
  .transform((part) => {
    const { url, detail: level } =
      typeof part.image_url === 'string' ? { url: part.image_url } : part.image_url;
    return { ...part, image_url: { url: undefined, ...followed(level) }, media: imageAt(url, level) };
  });

/** In responses. The URL is not kept beside the media, since a stored response is measured by its JSON. */
export const inputImagePart = z
  .object({
    type: z.literal('input_image'),
    image_url: z.string().nullish(),
    file_id: name.nullish(),
    detail,
  })
  .transform(({ image_url: url, detail: level, ...part }) => ({
    ...part,
    image_url: undefined,
    ...followed(level),
    media: typeof url === 'string' ? imageAt(url, level) : imageElsewhere(),
  }));

function imageAt(url: string, level: Detail): Media {
  return inlineImage(url, level === 'low' ? LOW_DETAIL_SIDE : undefined);
}

/** An image always keeps to the model's budget of tokens. So `original` is dropped, which names it in a warning. */
function followed(level: Detail): { detail?: Detail } {
  return level === 'original' ? {} : { detail: level };
}
