import type { ReasoningMarkers } from '../reasoning.ts';
import { JSON_ARGUMENTS, type ArgumentStyle } from './arguments.ts';
import { GEMMA_ARGUMENTS, GEMMA_QUOTE } from './gemma-arguments.ts';
import { TAGGED_ARGUMENTS } from './tagged-arguments.ts';

const { raw } = String;

/**
 * How a family of models writes its calls: opener, lead, head, arguments, tail; then for each further call `again`,
 * head, arguments, tail; then the end. All but the opener are regular expressions, in which NAME stands for the
 * tool's name. The grammar and the parser are both made from this, so they cannot disagree.
 */
export interface CallSyntax {
  title: string;
  /** Text that holds one of these has begun a call. */
  openers(name: string): string[];
  lead?: string;
  head: string;
  arguments: ArgumentStyle;
  tail: string;
  /** Left out where a reply has only one call. */
  again?: string;
  end?: string;
  /** Those of its pieces that may be control tokens. */
  tags: string[];
  /** Markers that are no part of the text, in a format that fences its text too. An answer opens with the first. */
  fences?: string[];
  /** In place of the usual ones, which would run on into the answer. */
  reasoning?: ReasoningMarkers;
  /** Whether a control token, which is not shown, may come before the opener. */
  heralded?: boolean;
  /** Whether its template leaves out a parameter's type when a reference or a union gives it. */
  plainTypes?: boolean;
}

const NAMED_OBJECT = raw`\{"name": ?"NAME", ?"arguments": ?`;
const NEXT_MESSAGE = '<|end|><|start|>assistant';

/** It is also the generic syntax, for a template that has none of these. */
export const HERMES: CallSyntax = {
  title: 'Hermes and Qwen',
  openers: () => ['<tool_call>'],
  head: raw`[ \n]?${NAMED_OBJECT}`,
  arguments: JSON_ARGUMENTS,
  tail: raw`\}[ \n]?</tool_call>`,
  again: raw`\n{0,2}<tool_call>`,
  end: raw`\n?`,
  tags: ['<tool_call>', '</tool_call>'],
};

export const SYNTAXES: CallSyntax[] = [
  HERMES,
  {
    ...HERMES,
    title: 'Qwen3-Coder',
    head: raw`\n<function=NAME>\n`,
    arguments: TAGGED_ARGUMENTS,
    tail: raw`</function>\n</tool_call>`,
  },
  {
    title: 'Mistral Nemo',
    openers: () => ['[TOOL_CALLS]'],
    lead: raw` ?\[`,
    head: NAMED_OBJECT,
    arguments: JSON_ARGUMENTS,
    tail: raw`(, ?"id": ?"[a-zA-Z0-9]{9}")?\}`,
    again: ', ?',
    end: raw`\]`,
    tags: ['[TOOL_CALLS]'],
  },
  {
    title: 'Mistral',
    openers: () => ['[TOOL_CALLS]'],
    head: raw`NAME(\[CALL_ID\][a-zA-Z0-9]{9})?\[ARGS\]`,
    arguments: JSON_ARGUMENTS,
    tail: '',
    again: raw`\[TOOL_CALLS\]`,
    tags: ['[TOOL_CALLS]', '[CALL_ID]', '[ARGS]'],
  },
  {
    title: 'Gemma 4',
    openers: () => ['<|tool_call>'],
    head: 'call:NAME',
    arguments: GEMMA_ARGUMENTS,
    tail: raw`<tool_call\|>`,
    again: raw`<\|tool_call>`,
    tags: ['<|tool_call>', '<tool_call|>', GEMMA_QUOTE],
    plainTypes: true,
  },
  {
    title: 'gpt-oss',
    openers: () => [
      'to=functions.',
      '<|channel|>commentary to=functions.',
      '<|channel|>analysis to=functions.',
    ],
    head: raw`NAME(<\|channel\|>(commentary|analysis))?(( | ?<\|constrain\|>)(json|code))?<\|message\|>`,
    arguments: JSON_ARGUMENTS,
    tail: '',
    tags: ['<|channel|>', '<|constrain|>', '<|message|>'],
    fences: ['<|channel|>final<|message|>', '<|channel|>commentary<|message|>', NEXT_MESSAGE],
    reasoning: { open: '<|channel|>analysis<|message|>', close: NEXT_MESSAGE },
  },
  {
    title: 'Llama 3',
    // Nothing but the name of a tool tells a call from any other JSON.
    openers: (name) =>
      [`{"name": "${name}"`, `{"type": "function", "name": "${name}"`].flatMap((text) => [
        text,
        text.replaceAll(' ', ''),
      ]),
    head: ', ?"parameters": ?',
    arguments: JSON_ARGUMENTS,
    tail: raw`\}`,
    tags: [],
    heralded: true,
  },
];

export function headOf({ head }: CallSyntax, name: string): string {
  return head.replace('NAME', () => RegExp.escape(name));
}
