import type { Message } from '../../../contract/chats.ts';
import { textOf } from '../../../contract/parts.ts';
import { titleFrom } from '../works/title.ts';

/** A chat that has not come to its subject by then keeps the title that it has. */
const QUESTIONS_CONSIDERED = 3;
const CHARACTERS_CONSIDERED = 4000;

const CODE_BLOCK = /^ *```[^]*?(?:^ *```|$(?![^]))/gm;
const LINE_MARK = /^ *(?:#{1,6}|>|[-*]) +/gm;
const EMPHASIS = /(\*\*|`)(\S.*?)\1/g;

/** A greeting must stand alone, so that "Hello world in C" keeps its first word. */
const GREETING =
  /^(?:(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there| again)?|how are you(?: today)?|thanks|thank you|ok(?:ay)?|(?:a )?quick question|hola|bonjour|salut|hallo|ciao|привет|你好|こんにちは)(?:[,.!?:，。！、]+\s*|\s*\n\s*|\s*$)/iu;
const COURTESY =
  /^(?:please,?|(?:can|could|would) you(?: please)?|i(?:['’]d| would) like you to|i (?:need|want) you to)\s+/i;

/** What a message is about: its prose, without greetings and courtesies. Empty if it has nothing else. */
function subjectOf(content: string): string {
  const text = content.slice(0, CHARACTERS_CONSIDERED);
  const prose = text.replace(CODE_BLOCK, '').replace(LINE_MARK, '').replace(EMPHASIS, '$2').trim();
  if (prose === '') return text.replace(/^ *```.*/gm, '').trim();
  let subject = prose;
  while (GREETING.test(subject)) subject = subject.replace(GREETING, '');
  if (COURTESY.test(subject)) subject = subject.replace(COURTESY, '').replace(/\?$/, '');
  // A word such as "iPhone" keeps its own spelling.
  return subject === prose
    ? prose
    : subject.replace(/^\p{Ll}(?=\p{Ll}*(?:\s|$))/u, (first) => first.toUpperCase());
}

/** A title from the first question that has a subject, or failing that from the very first. */
export function chatTitle(messages: readonly Pick<Message, 'role' | 'parts'>[]): string {
  const questions = messages.filter(({ role }) => role === 'user').slice(0, QUESTIONS_CONSIDERED);
  const subject = questions.map(({ parts }) => subjectOf(textOf(parts))).find((text) => text !== '');
  const first = questions[0]?.parts ?? [];
  return titleFrom(
    subject ?? first.find((part) => part.type === 'file' || part.type === 'image')?.name ?? textOf(first),
  );
}
