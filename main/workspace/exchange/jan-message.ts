import { fieldsOf, listOf, textOf, type Fields, type LeaveOut } from './found-chat.ts';
import { fileLeftOut, imageLeftOut, joined, replyOf, type Said } from './said.ts';

/** Jan lists a message's files at the end of its text, a line for each. */
const FILES_OPEN = '[ATTACHED_FILES]\n';
const FILES_CLOSE = '\n[/ATTACHED_FILES]';

/** One line of messages.jsonl. Undefined if it showed nothing. */
export function saidIn(record: Fields, model: string | null, leaveOut: LeaveOut): Said | undefined {
  const metadata = fieldsOf(record.metadata);
  if (record.role !== 'user' && record.role !== 'assistant') {
    leaveOut(record.role === 'tool' ? 'tools' : record.role === 'system' ? 'instructions' : 'unknown');
    return undefined;
  }
  listOf(metadata.tool_calls).forEach(() => leaveOut('tools'));
  const parts = [record.content].flat();
  const isThought = (part: unknown): boolean => fieldsOf(part).type === 'reasoning';
  const texts = parts.filter((part) => !isThought(part)).map((part) => textIn(part, leaveOut));

  if (record.role === 'user') {
    const content = joined(texts.map((text) => withoutFileList(text, leaveOut)));
    return content ? { role: 'user', content, reasoning: '', model: null } : undefined;
  }
  const thoughts = parts.filter(isThought).map((part) => textIn(part, leaveOut));
  const { content, reasoning } = replyOf(texts, thoughts);
  const error = textOf(metadata.error) || (record.status === 'error' ? content || 'It failed in Jan.' : '');
  // Older versions write the error in place of the reply, and no model should read it as one.
  if (error)
    return {
      role: 'assistant',
      content: content === error ? '' : content,
      reasoning,
      model,
      status: 'failed',
      error,
    };
  if (content + reasoning === '') return undefined;
  const isStopped = record.status === 'stopped' || record.status === 'pending';
  const status = isStopped ? 'stopped' : metadata.finishReason === 'length' ? 'length' : 'complete';
  return { role: 'assistant', content, reasoning, model, status };
}

function textIn(part: unknown, leaveOut: LeaveOut): string {
  const { type, text = part } = fieldsOf(part);
  const { value = text, name } = fieldsOf(text);
  if (type === 'image' || type === 'image_url') return joined([imageLeftOut(leaveOut), textOf(value)]);
  if (type === 'pdf') return joined([fileLeftOut(textOf(name), leaveOut), textOf(value)]);
  if (typeof value === 'string') return value;
  leaveOut(type === 'tool_call' ? 'tools' : /audio|video/.test(textOf(type)) ? 'recordings' : 'fields');
  return '';
}

function withoutFileList(text: string, leaveOut: LeaveOut): string {
  const start = text.lastIndexOf(FILES_OPEN);
  if (start < 0 || !text.endsWith(FILES_CLOSE)) return text;
  const files = text
    .slice(start + FILES_OPEN.length, -FILES_CLOSE.length)
    .split('\n')
    .map((line) => /, name: (.*)/s.exec(line)?.[1]?.split(/, (?:type|size|chunks): /)[0] ?? '')
    .map((name) => fileLeftOut(name, leaveOut));
  return joined([...files, text.slice(0, start).trimEnd()]);
}
