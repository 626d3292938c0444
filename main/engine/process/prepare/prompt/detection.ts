// Finds out how a chat template takes tools and writes calls, by rendering probes with it.
import { isDeepStrictEqual } from 'node:util';
import { appendParts, partsOf } from '../../../../../contract/parts.ts';
import type { FlatMessage, Tool } from '../../../../inference/generation.ts';
import { orderedObject } from '../../../../support/exact-json.ts';
import { nativeHistory, type ChatTemplate } from '../../../chat-template/chat-template.ts';
import { valuesOf, type Schema } from '../../formats/schema/keywords.ts';
import { declared, listedValues, writtenTypes } from '../../formats/schema/types.ts';
import { CallParser, parametersOf } from '../../formats/tools/call-parser.ts';
import { SYNTAXES, type CallSyntax } from '../../formats/tools/syntaxes.ts';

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
  const pieces = parser.push(text.slice(text.indexOf(QUESTION.content), text.indexOf(RESULT))).calls;
  const calls = partsOf(appendParts([], pieces), 'tool-call').map((call) =>
    call.arguments.replace(/\s/g, ''),
  );
  return isDeepStrictEqual(calls, ['{"word":"yes"}']);
}

const MOST_PLAIN_DEPTH = 4;

/** Tools as the templates of Hugging Face take them. */
function declarationsOf(tools: readonly Tool[], plainTypes = false): unknown[] {
  return tools.map(({ name, description = '', parameters }) => ({
    type: 'function',
    function: { name, description, parameters: plainTypes ? plain(name, parameters) : parameters },
  }));
}

/** What is shown of a schema, with references followed and one type for each value. The grammar has all of it. */
function plain(name: string, parameters: unknown): unknown {
  const document = parametersOf({ name, parameters });
  const show = (schemas: Schema[], depth: number): object => {
    const branches = document.branches(schemas);
    const branch = branches.find((each) => writtenTypes(each).some((type) => type !== 'null')) ?? [];
    const types = writtenTypes(branch);
    const type = depth > 0 && types.includes('string') ? 'string' : (types[0] ?? 'string');
    const keys = depth < MOST_PLAIN_DEPTH ? valuesOf(branch, 'properties').flatMap(Object.keys) : [];
    const items = depth < MOST_PLAIN_DEPTH ? valuesOf(branch, 'items').flat().slice(0, 1) : [];
    const values = listedValues(branch)?.filter((value) => value !== null);
    const [description] = valuesOf(branch, 'description');
    return {
      type,
      ...(description && { description }),
      ...(values && { enum: values }),
      ...(branches.some((each) => writtenTypes(each).includes('null')) && { nullable: true }),
      ...(items.length > 0 && { items: show(items, depth + 1) }),
      ...(type === 'object' && {
        properties: orderedObject(keys.map((key) => [key, show(declared(branch, key), depth + 1)])),
        required: valuesOf(branch, 'required').flat(),
      }),
    };
  };
  return show([document.root], 0);
}
