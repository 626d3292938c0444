import type { Message } from '../../../contract/chats.ts';
import { fieldsOf, listOf, textOf, timeOf, type Fields, type LeaveOut } from './found-chat.ts';
import { fileLeftOut, imageLeftOut, joined, replyOf, type Said } from './said.ts';

const ENDINGS = new Map<unknown, Message['status']>([
  ['userStopped', 'stopped'],
  ['modelUnloaded', 'stopped'],
  ['failed', 'stopped'],
  ['maxPredictedTokensReached', 'length'],
  ['contextLengthReached', 'length'],
]);

/** One version of a message. Undefined if it showed nothing. */
export function saidIn(version: Fields, leaveOut: LeaveOut): Said | undefined {
  const blocks = blocksOf(version, leaveOut);
  const read = (chosen: Fields[]): string[] => chosen.map((block) => textIn(block, leaveOut));
  if (version.role === 'tool') {
    leaveOut('tools');
    return undefined;
  }
  if (version.role !== 'assistant' && (version.role === 'user' || !version.steps)) {
    const content = joined(read(blocks));
    return content ? { role: 'user', content, reasoning: '', model: null } : undefined;
  }

  const { thoughts = [], texts = [] } = Object.groupBy(blocks, ({ style }) =>
    fieldsOf(style).type === 'thinking' ? 'thoughts' : 'texts',
  );
  const words = replyOf(read(texts), read(thoughts));
  if (words.content + words.reasoning === '') return undefined;
  const { identifier, stats } = fieldsOf(blocks.findLast(({ genInfo }) => genInfo)?.genInfo);
  const model = textOf(fieldsOf(version.senderInfo).senderName) || textOf(identifier) || null;
  return {
    role: 'assistant',
    ...words,
    model,
    status: ENDINGS.get(fieldsOf(stats).stopReason) ?? 'complete',
  };
}

/** Only a reply has one: the id of each of its steps begins with the time. */
export function timeIn(version: unknown): number | undefined {
  const { stepIdentifier } = fieldsOf(listOf(fieldsOf(version).steps)[0]);
  return timeOf(/^\d{13}(?=-)/.exec(textOf(stepIdentifier))?.[0], 1);
}

/** A message is one block of content, or else steps, of which the others only tell how the work was going. */
function blocksOf(version: Fields, leaveOut: LeaveOut): Fields[] {
  const steps = Array.isArray(version.steps) ? version.steps.map(fieldsOf) : [version];
  if (!Array.isArray(version.steps) && version.content === undefined) leaveOut('unknown');
  for (const { type } of steps) if (type === 'citationBlock') leaveOut('citations');
  return steps.filter(({ content }) => content !== undefined);
}

/** Text comes in runs, such as of the tokens that a draft model guessed, with nothing between them. */
function textIn({ content }: Fields, leaveOut: LeaveOut): string {
  const paragraphs: string[] = [];
  let run = '';
  for (const part of [content].flat()) {
    const { type, text = part, isStructural, fileType, name, fileIdentifier } = fieldsOf(part);
    if (type === 'file') {
      const isImage = fileType === 'image';
      paragraphs.push(
        run,
        isImage ? imageLeftOut(leaveOut) : fileLeftOut(textOf(name ?? fileIdentifier), leaveOut),
      );
      run = '';
    } else if (typeof text !== 'string') {
      leaveOut(textOf(type).startsWith('toolCall') ? 'tools' : 'fields');
    } else if (isStructural !== true) {
      run += text;
    }
  }
  return joined([...paragraphs, run]);
}
