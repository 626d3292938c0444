// What the model is given for a request's media. A client sends its whole history each time, so refusing an old
// image would refuse the rest of that conversation. Only the message that is to be answered is ever refused.
import { formatBytes } from '../../../../contract/format.ts';
import type { Picture } from '../../../../contract/images.ts';
import { textOf, textParts, type Part, type PartOf } from '../../../../contract/parts.ts';
import { imageRefusal, toolResult, type PromptMessage } from '../../../inference/generation.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { MOST_BYTES } from '../http/body.ts';
import { ApiError, invalid } from '../http/errors.ts';
import { MOST } from '../http/fields.ts';
import { resolveFor } from './ask.ts';
import type { Exchange } from './exchange.ts';
import { mediaIn, type Found, type InlineImage, type Media } from './media.ts';
import { recallPicture } from './recent-pictures.ts';

/** A piece of a message's content, in no protocol's words. */
export type Block = { text: string } | { media: Media };

interface Conversation {
  model: string | undefined;
  preset: string | undefined;
  messages: object[];
  /** What the client calls the message at this index. */
  nameOf?: (index: number) => string;
  /** Whether a last message of the assistant's is the start of the reply. */
  isContinued?: boolean;
}

interface Placed extends Found {
  role: unknown;
  /** Whether it is in the user's message that the reply is to answer. */
  isAsked: boolean;
}

/** Turns blocks into parts, with the images that were read. Any other media becomes a note that it was left out. */
export class Content {
  readonly #images = new Map<Media, PartOf<'image'>>();
  readonly #pictures = new Map<string, Picture>();

  /** Reads a conversation's images. What cannot be read is refused, or else named in a warning. */
  static async read(exchange: Exchange, conversation: Conversation): Promise<Content> {
    const content = new Content();
    for (const [{ media, path, isAsked }, image] of readable(exchange, conversation)) {
      if (content.#images.has(media)) continue;
      try {
        const picture = await decode(exchange, image, path);
        content.#images.set(media, { type: 'image', hash: picture.hash, name: path });
        content.#pictures.set(picture.hash, picture);
      } catch (error) {
        if (!(error instanceof RequestError)) throw error;
        if (isAsked) throw new ApiError('invalid_request', error.message, path);
        exchange.warn(`${error.message} The model is told that an image was left out.`);
      }
      if (content.pictures.reduce((sum, { bytes }) => sum + bytes.length, 0) > MOST_BYTES.pictures) {
        const limit = `${formatBytes(MOST_BYTES.pictures)} of decoded images in a conversation`;
        throw invalid(path, `is past the limit of ${limit}. Send fewer or smaller ones`);
      }
    }
    return content;
  }

  get pictures(): Picture[] {
    return [...this.#pictures.values()];
  }

  /** Each image keeps its place. Texts that meet are joined by a line break. */
  parts(blocks: string | Block[]): Part[] {
    if (typeof blocks === 'string') return textParts(blocks);
    const parts: Part[] = [];
    const lines: string[] = [];
    for (const block of blocks) {
      const image = 'media' in block && this.#images.get(block.media);
      if (image) parts.push(...textParts(lines.splice(0).join('\n')), image);
      else lines.push(lineOf(block));
    }
    return [...parts, ...textParts(lines.join('\n'))];
  }

  text(blocks: string | Block[]): string {
    return textOf(this.parts(blocks));
  }

  /** A tool's result is all its text, and then its images. */
  result(callId: string, blocks: string | Block[], prefix = ''): PromptMessage {
    const parts = this.parts(blocks);
    const text = parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
    const { role, parts: result } = toolResult(callId, prefix + text);
    return { role, parts: [...result, ...parts.filter(({ type }) => type === 'image')] };
  }
}

function lineOf(block: Block): string {
  return 'media' in block ? block.media.standIn : block.text;
}

/** The images that are worth decoding. */
function readable(exchange: Exchange, conversation: Conversation): [Placed, InlineImage][] {
  const found = placedIn(conversation);
  if (found.length === 0) return [];
  const { model, preset } = conversation;
  const { name, vision } = exchange.models.find(model, 'writing');
  // A preset may turn "See images" on again.
  const refusal = vision === false && imageRefusal(resolveFor(exchange, model, { preset }, 'writing').model);
  const images: [Placed, InlineImage][] = [];
  const leftOut: { path: string; cause: string }[] = [];
  for (const placed of found) {
    const { media, path, role, isAsked } = placed;
    if (media.kind === 'Image' && refusal) {
      if (isAsked) throw new ApiError('invalid_request', `${path} is an image. ${refusal.message}`, path);
      leftOut.push({ path, cause: `${name} cannot see images` });
    } else if (typeof media.content === 'string') {
      if (isAsked) throw invalid(path, `cannot be read: ${media.content}`);
      leftOut.push({ path, cause: media.content });
    } else if (isInstruction(role) || role === 'assistant') {
      leftOut.push({ path, cause: "only a user's message or a tool's result can hold an image" });
    } else if (images.push([placed, media.content]) > MOST.images) {
      throw invalid(path, `is past the limit of ${MOST.images} images in a conversation`);
    }
  }
  for (const [cause, group] of Map.groupBy(leftOut, (each) => each.cause)) {
    const paths = group.map(({ path }) => path);
    exchange.leaveUnused(paths, `${cause}, so the model is told that they were left out`);
  }
  return images;
}

function placedIn({
  messages,
  nameOf = (index) => `messages[${index}]`,
  isContinued,
}: Conversation): Placed[] {
  const roles = messages.map((message) => ('role' in message ? message.role : 'item'));
  const answered = isContinued && roles.at(-1) === 'assistant' ? roles.slice(0, -1) : roles;
  const newest = answered.findLastIndex((role) => !isInstruction(role));
  return messages.flatMap((message, index) =>
    Array.from(mediaIn(message, nameOf(index)), (found) => {
      const role = roles[index];
      return { ...found, role, isAsked: index === newest && role === 'user' && !found.isResult };
    }),
  );
}

function isInstruction(role: unknown): boolean {
  return role === 'system' || role === 'developer';
}

async function decode(
  { pace, signal }: Exchange,
  { base64, side }: InlineImage,
  name: string,
): Promise<Picture> {
  await pace.rest();
  return recallPicture(Buffer.from(base64, 'base64'), name, signal, side);
}
