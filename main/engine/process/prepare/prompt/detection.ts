import { isDeepStrictEqual } from 'node:util';
import type { FlatMessage, Tool } from '../../../../inference/generation.ts';
import type { ChatTemplate } from '../../../chat-template/chat-template.ts';
import { CallParser } from '../../formats/tools/call-parser.ts';
import { SYNTAXES, type CallSyntax } from '../../formats/tools/syntaxes.ts';
import { declarationsOf, parametersOf } from './declarations.ts';
import { nativeHistory } from './tool-history.ts';

const PROBE = {
  name: 'probe',
  description: 'GessoPurpose',
  parameters: {
    type: 'object',
    properties: { word: { type: 'string', description: '' } },
    required: ['word'],
  },
};
const QUESTION: FlatMessage = { role: 'user', content: 'GessoQuestion' };
const RESULT = 'GessoResult';
/** Of a form that every template takes. */
const ID = 'call00000';
const CONVERSATION: FlatMessage[] = [
  QUESTION,
  {
    role: 'assistant',
    content: '',
    toolCalls: [{ type: 'tool-call', id: ID, name: PROBE.name, arguments: '{"word":"yes"}' }],
  },
  { role: 'tool', content: RESULT, toolCallId: ID },
];

const INDIRECT_TYPE = /"(\$ref|allOf|anyOf|oneOf)":/;

const syntaxes = new WeakMap<ChatTemplate, CallSyntax | null>();

/** The syntax in which a call that the template writes is read back unchanged, if there is one. */
export function nativeSyntax(template: ChatTemplate): CallSyntax | null {
  const known = syntaxes.get(template);
  if (known !== undefined) return known;
  const text = template.attempt(nativeHistory(CONVERSATION), { tools: declarationsOf([PROBE]) })?.value ?? '';
  const syntax = SYNTAXES.find((each) => isWrittenIn(each, text)) ?? null;
  syntaxes.set(template, syntax);
  return syntax;
}

/** The tools in a form that the template takes, if there is one. Some stumble over a reference, a union or a null. */
export function declare(
  template: ChatTemplate,
  syntax: CallSyntax,
  tools: readonly Tool[],
): unknown[] | undefined {
  const taken = (declarations: unknown[]): unknown[] | undefined =>
    template.attempt([QUESTION], { tools: declarations }) && declarations;
  const losesTypes = syntax.plainTypes && INDIRECT_TYPE.test(JSON.stringify(tools));
  try {
    const whole = losesTypes ? undefined : taken(declarationsOf(tools));
    if (whole) return whole;
  } catch {
    // Hermes's templates recurse without end on a union with null, and take the plain form.
  }
  return taken(declarationsOf(tools, true));
}

function isWrittenIn(syntax: CallSyntax, text: string): boolean {
  if (!text.includes(PROBE.description) || !text.includes(RESULT)) return false;
  const parser = new CallParser(syntax, [{ name: PROBE.name, parameters: parametersOf(PROBE) }]);
  parser.push(text.slice(text.indexOf(QUESTION.content), text.indexOf(RESULT)));
  const calls = parser.calls.map((call) => call.arguments.replace(/\s/g, ''));
  return isDeepStrictEqual(calls, ['{"word":"yes"}']);
}
