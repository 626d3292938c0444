import { SchemaDocument } from '../../../main/engine/process/formats/schema/document.ts';
import { CallParser } from '../../../main/engine/process/formats/tools/call-parser.ts';
import { GEMMA_QUOTE } from '../../../main/engine/process/formats/tools/gemma-arguments.ts';
import { SYNTAXES } from '../../../main/engine/process/formats/tools/syntaxes.ts';

export interface Arguments {
  text: string;
  data: unknown[];
}

const PARAMETERS = { type: 'object', properties: { text: { type: 'string' }, data: { type: 'array' } } };

function inGemma(value: unknown): string {
  if (typeof value === 'string') return GEMMA_QUOTE + value + GEMMA_QUOTE;
  if (Array.isArray(value)) return `[${value.map(inGemma).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = Object.entries(value).map(
    ([key, member]) => `${/^\w+$/.test(key) ? key : inGemma(key)}:${inGemma(member)}`,
  );
  return `{${members.join()}}`;
}

/** How a call of the tool `save` is written, in one syntax for each of the three ways to spell arguments. */
export const WRITERS = {
  'Hermes and Qwen': (values: Arguments) =>
    `<tool_call>\n{"name": "save", "arguments": ${JSON.stringify(values)}}\n</tool_call>`,
  'Gemma 4': (values: Arguments) => `<|tool_call>call:save${inGemma(values)}<tool_call|>`,
  'Qwen3-Coder': ({ text, data }: Arguments) =>
    `<tool_call>\n<function=save>\n<parameter=text>\n${text}\n</parameter>\n` +
    `<parameter=data>\n${JSON.stringify(data)}\n</parameter>\n</function>\n</tool_call>`,
};

export function parserOf(title: string) {
  const syntax = SYNTAXES.find((candidate) => candidate.title === title);
  if (!syntax) throw new Error(`There is no syntax called ${title}.`);
  return new CallParser(syntax, [{ name: 'save', parameters: new SchemaDocument(PARAMETERS, 'It') }]);
}
