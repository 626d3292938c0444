// How a conversation's stored parts become what a model is given.
import type { Reference } from '../../../contract/attachments.ts';
import type { Message } from '../../../contract/chats.ts';
import { formatCount } from '../../../contract/format.ts';
import type { Picture } from '../../../contract/images.ts';
import { appendParts, textParts, type Part } from '../../../contract/parts.ts';
import {
  imageRefusal,
  textMessage,
  type GenerationRequest,
  type ModelChoice,
  type PromptMessage,
} from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readAttached, readAttachedText } from '../../store/tables/attachments.ts';
import { findPicture } from '../../store/tables/pictures.ts';
import type { StoredTrace } from '../../store/tables/traces.ts';

/** What a reply starts with, for the model to go on from. */
export interface Beginning {
  parts: Part[];
  /** Where the model must read exactly the tokens of another reply: the text before them, that reply, and them. */
  lineage?: Pick<StoredTrace, 'lead' | 'baseId'> & Pick<GenerationRequest, 'inheritedTokens'>;
}

/** What is attached goes before the words, since a model heeds a question best when it comes last. */
export function questionParts(database: Database, text: string, attached: Reference[] = []): Part[] {
  return [...readAttached(database, attached), ...textParts(text)];
}

/** What to ask of the engine for the reply that follows `history`, and what to tell the user of it. */
export function replyRequest(
  database: Database,
  { model, family, systemPrompt, settings, canvas }: Resolution,
  history: readonly Message[],
  { beginning, pictures = [] }: { beginning?: Beginning; pictures?: Picture[] } = {},
): GenerationRequest & { notices: string[] } {
  const { parts = [], lineage } = beginning ?? {};
  const find = (hash: string): Picture | undefined =>
    pictures.find((picture) => picture.hash === hash) ?? findPicture(database, hash);
  const given = history.flatMap((message) => messagesOf(database, message));
  const question = history.at(-1)?.role === 'user' ? given.at(-1) : undefined;
  const { messages, ...images } = withPictures(given, question, model, find);
  const prefix = lineage ? textParts(lineage.lead.content, lineage.lead.reasoning) : parts;
  return {
    messages: promptMessages(systemPrompt, messages),
    ...images,
    settings,
    ...(prefix.length > 0 && { replyPrefix: { parts: prefix } }),
    ...(lineage && { inheritedTokens: lineage.inheritedTokens }),
    ...(family !== 'autoregressive' && { canvas: { settings: canvas, segments: [] } }),
  };
}

/** The system prompt and then the messages, without any that is blank, such as a reply that ended with no text. */
export function promptMessages(systemPrompt: string, messages: PromptMessage[]): PromptMessage[] {
  return [textMessage('system', systemPrompt), ...messages].filter(({ parts }) =>
    parts.some((part) => part.type !== 'text' || part.text.trim() !== ''),
  );
}

/** A file as the model reads it. */
export function framed(name: string, text: string): string {
  return `<file name=${JSON.stringify(name)}>\n${text.trimEnd()}\n</file>\n\n`;
}

/** A stored reply holds its tools' results among its parts. In a prompt they are messages of the `tool` role. */
function messagesOf(database: Database, message: Message): PromptMessage[] {
  const messages: PromptMessage[] = [];
  for (const part of message.parts) {
    const last = messages.at(-1);
    const isResult = part.type === 'tool-result' || (part.type === 'image' && last?.role === 'tool');
    const role = isResult ? 'tool' : message.role;
    const parts = promptParts(database, part);
    if (last?.role === role) last.parts = appendParts(last.parts, parts);
    else messages.push({ role, parts });
  }
  return messages;
}

/** Only earlier reasoning is left out. What the model cannot read is passed on, for the engine to refuse. */
function promptParts(database: Database, part: Part): Part[] {
  if (part.type === 'reasoning') return [];
  if (part.type === 'file') return textParts(framed(part.name, readAttachedText(database, part.id)));
  return part.type === 'citation' ? textParts(` [“${part.quote}”]`) : [part];
}

/**
 * Finds the pictures that the messages name. An earlier image that cannot be shown gives way to its name, so that the
 * chat can go on. One in the question stays, for the engine to refuse, since the answer would be worthless without it.
 */
function withPictures(
  given: PromptMessage[],
  question: PromptMessage | undefined,
  model: ModelChoice,
  find: (hash: string) => Picture | undefined,
): Pick<GenerationRequest, 'messages' | 'pictures'> & { notices: string[] } {
  const pictures = new Map<string, Picture>();
  const reasons: string[] = [];
  const obstacleTo = (hash: string, { role }: PromptMessage): string | undefined => {
    if (role === 'assistant') return 'models take no images in replies';
    if (imageRefusal(model)) return `${model.name} cannot see`;
    const picture = pictures.get(hash) ?? find(hash);
    if (!picture) return 'Gesso has no copy to send';
    pictures.set(hash, picture);
    return undefined;
  };
  const messages = given.map((message) => {
    const parts = message.parts.flatMap((part) => {
      if (part.type !== 'image') return part;
      const obstacle = obstacleTo(part.hash, message);
      if (obstacle === undefined || message === question) return part;
      reasons.push(obstacle);
      return textParts(`[Image left out: ${part.name}]\n\n`);
    });
    return { ...message, parts: appendParts([], parts) };
  });
  const notices = [...Map.groupBy(reasons, String)].map(
    ([reason, { length }]) =>
      `${formatCount(length, 'earlier image')} ${length === 1 ? 'was' : 'were'} left out, since ${reason}.`,
  );
  return { messages, notices, ...(pictures.size > 0 && { pictures: [...pictures.values()] }) };
}
