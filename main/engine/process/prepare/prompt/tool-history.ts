import type { FlatMessage, Tool, ToolCall } from '../../../../inference/generation.ts';
import { argumentsOf } from '../../../chat-template/chat-template.ts';

/** For a template that knows nothing of tools: they, their calls and their results all become text. */
export function genericHistory(messages: FlatMessage[], tools: readonly Tool[]): FlatMessage[] {
  const written = messages.map((message) => ({ ...asText(message), role: message.role }));
  const plain = joinWhere(written, (first, second) => first.role === 'tool' && second.role === 'tool').map(
    (message): FlatMessage => (message.role === 'tool' ? { ...message, role: 'user' } : message),
  );
  if (tools.length === 0) return plain;
  const guide = [
    'You can use these tools:',
    ...tools.map(({ name, description, parameters }) => JSON.stringify({ name, description, parameters })),
    '',
    'To use one, write this, and its result will come back between <tool_response> tags:',
    writtenCall('"the name of the tool"', '{"an argument": "its value"}'),
  ].join('\n');
  const [first, ...rest] = plain;
  return first?.role === 'system'
    ? [{ role: 'system', content: `${first.content}\n\n${guide}` }, ...rest]
    : [{ role: 'system', content: guide }, ...plain];
}

/** A message with its calls written into its text. A tool's result becomes the user's. */
export function asText(message: FlatMessage): FlatMessage {
  const { role, content, reasoning, toolCalls = [] } = message;
  if (role === 'tool') return { role: 'user', content: `<tool_response>\n${content}\n</tool_response>` };
  if (toolCalls.length === 0) return message;
  const calls = toolCalls.map((call) =>
    writtenCall(JSON.stringify(call.name), JSON.stringify(argumentsOf(call))),
  );
  return { role, reasoning, content: [content, ...calls].filter((text) => text !== '').join('\n') };
}

/** Joins each message to the one before it where `belong` says so. The first keeps its role. */
export function joinWhere(
  messages: FlatMessage[],
  belong: (first: FlatMessage, second: FlatMessage) => boolean,
): FlatMessage[] {
  const joined: FlatMessage[] = [];
  const join = (first = '', second = ''): string =>
    first && second ? `${first}\n\n${second}` : first + second;
  for (const message of messages) {
    const previous = joined.at(-1);
    if (previous && belong(previous, message)) {
      previous.content = join(previous.content, message.content);
      previous.reasoning = join(previous.reasoning, message.reasoning) || undefined;
      previous.toolCalls = [...(previous.toolCalls ?? []), ...(message.toolCalls ?? [])];
    } else joined.push({ ...message });
  }
  return joined;
}

export function hasObjectArguments(call: ToolCall): boolean {
  return !/^\s*[^\s{]/.test(call.arguments) && typeof argumentsOf(call) === 'object';
}

function writtenCall(name: string, values: string): string {
  return `<tool_call>\n{"name": ${name}, "arguments": ${values}}\n</tool_call>`;
}
