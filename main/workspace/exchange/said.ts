import type { Message } from '../../../contract/chats.ts';
import { appendParts, textParts, type Part, type PartOf } from '../../../contract/parts.ts';
import { newMessage } from '../../store/tables/messages.ts';
import { derivedId } from '../../support/derived-id.ts';
import { stringOf } from './fields.ts';
import type { LeaveOut } from './found-chat.ts';

interface Words {
  content: string;
  reasoning: string;
}

/** What a message of another app's showed to the user. */
export interface Said
  extends Words, Pick<Message, 'role' | 'model'>, Partial<Pick<Message, 'status' | 'error'>> {
  /** One for each IMAGE_LEFT_OUT in its content. */
  images: FoundImage[];
}

/** An image that has yet to be looked for. In place of a hash it has the other app's id for it, or a data URL. */
export type FoundImage = PartOf<'image'>;

export const IMAGE_LEFT_OUT = '[Image left out]';

/** How reasoning opens and closes where an app has left it in the text of a reply. */
const REASONING_MARKS = [
  ['<think>', '</think>'],
  ['<thought>', '</thought>'],
  ['<|channel|>analysis<|message|>', '<|start|>assistant<|channel|>final<|message|>'],
] as const;

export function joined(texts: string[]): string {
  return texts.filter((text) => text.trim() !== '').join('\n\n');
}

/** Lists an image, and returns what keeps its place in the text. */
export function imageAt(source: unknown, name: unknown, images: FoundImage[]): string {
  images.push({ type: 'image', hash: stringOf(source), name: stringOf(name) || 'Image' });
  return IMAGE_LEFT_OUT;
}

export function partsIn({ content, reasoning, images }: Said): Part[] {
  const pieces = content
    .split(IMAGE_LEFT_OUT)
    .flatMap((text, index): Part[] => [
      images[index - 1] ?? { type: 'text', text: index > 0 ? IMAGE_LEFT_OUT : '' },
      { type: 'text', text },
    ]);
  return appendParts(textParts('', reasoning), pieces);
}

/** Counts it, and returns what stands in its place. */
export function fileLeftOut(name: string, leaveOut: LeaveOut): string {
  leaveOut('files');
  return name === '' ? '[File left out]' : `[File left out: ${name}]`;
}

/** A reply from its stretches of text, and of what its app knew to be reasoning. */
export function replyOf(texts: string[], thoughts: string[]): Words {
  const split = texts.map(splitReasoning);
  const tidy = (pieces: string[]): string =>
    joined(pieces.map((piece) => piece.replace(/^\n+/, '').trimEnd()));
  return {
    content: tidy(split.map(({ content }) => content)),
    reasoning: tidy([...thoughts, ...split.map(({ reasoning }) => reasoning)]),
  };
}

/** Only a mark at the very start counts, since a reply may well speak of one. */
function splitReasoning(text: string): Words {
  const opening = text.trimStart();
  const marks = REASONING_MARKS.find(([open]) => opening.startsWith(open));
  if (!marks) return { content: text, reasoning: '' };
  const [open, close] = marks;
  const [reasoning = '', ...rest] = opening.slice(open.length).split(close);
  return { content: rest.join(close).trimStart(), reasoning: reasoning.replace(/<\|end\|>$/, '').trim() };
}

/**
 * For an app that edits and deletes messages in place. The id follows from the words and from all that came before
 * them, so that at the next import such a change is a new branch. `key` tells apart siblings with the same words.
 */
export function messageAfter(
  parent: Message | undefined,
  chatId: string,
  said: Said & { key: string; createdAt: number },
): Message {
  const { key, content, reasoning, images, ...fields } = said;
  const id = derivedId(parent?.id ?? chatId, key, fields.role, reasoning, content);
  return newMessage({ ...fields, id, parentId: parent?.id ?? null, parts: partsIn(said) });
}
