import type { Chat, Message } from '../../contract/chats.ts';

const FENCE = /^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})(.*)$/gm;

/** The branch on show, for reading. Messages are Markdown already; titles and names are kept from becoming it. */
export function* toMarkdown(
  { title, systemPrompt, messages }: Pick<Chat, 'title' | 'systemPrompt' | 'messages'>,
  textFor: (attachmentId: string) => string,
): Generator<string> {
  yield `# ${literal(title)}\n`;
  if (systemPrompt.trim() !== '') yield `\n## System prompt\n\n${closed(systemPrompt)}\n`;
  for (const message of messages) {
    const blocks = [
      `## ${speakerOf(message)}`,
      ...(message.attachments ?? []).map(
        ({ id, name }) => `Attached: ${literal(name)}\n\n${fenced(textFor(id))}`,
      ),
      message.reasoning.trim() && `Reasoning:\n\n${message.reasoning.trim()}`.replaceAll(/^/gm, '> '),
      closed(message.content),
      endingOf(message),
    ];
    yield `\n${blocks.filter(Boolean).join('\n\n')}\n`;
  }
}

/** In a fence that nothing in it can close. */
export function fenced(code: string, language = ''): string {
  const longest = (code.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${code.trimEnd()}\n${fence}`;
}

function speakerOf({ role, model }: Message): string {
  if (role === 'user') return 'You';
  return model === null ? 'Assistant' : `Assistant (${literal(model)})`;
}

function endingOf({ status, error }: Message): string {
  if (status === 'complete') return '';
  return status === 'failed'
    ? `*This reply failed. ${literal(error ?? '')}`.trim() + '*'
    : '*This reply is unfinished.*';
}

export function literal(text: string): string {
  return text.replaceAll(/\s+/g, ' ').replaceAll(/[\\`*_[\]<>#&$~]/g, '\\$&');
}

/** A reply that stopped inside a code block would take the rest of the chat into it. */
function closed(text: string): string {
  let open = '';
  for (const [, fence = '', rest = ''] of text.matchAll(FENCE)) {
    if (open === '') open = fence;
    else if (fence.startsWith(open) && rest.trim() === '') open = '';
  }
  return open ? `${text.trimEnd()}\n${open}` : text.trimEnd();
}
