import {
  choice,
  EMPTY,
  essential,
  literal,
  repeat,
  rule,
  sequence,
  type Expression,
} from '../formats/grammar/expression.ts';
import { regex } from '../formats/grammar/pattern.ts';
import { SchemaCompiler } from '../formats/schema/compiler.ts';
import { SchemaDocument } from '../formats/schema/document.ts';
import { StringRules } from '../formats/schema/string-rules.ts';
import type { CallableTool } from '../formats/tools/call-parser.ts';
import { headOf, type CallSyntax } from '../formats/tools/syntaxes.ts';

/** One call of any of the tools, with arguments that fit its schema; or with `parallel`, one or more. */
export function callGrammar(
  syntax: CallSyntax,
  tools: readonly CallableTool[],
  parallel: boolean,
): Expression {
  const tail = rule(() => regex(syntax.tail));
  const lead = rule(() => regex(syntax.lead ?? ''));
  const strings = new StringRules();
  const calls = tools.map(({ name, parameters }) => {
    const objects = (document: SchemaDocument): Expression =>
      new SchemaCompiler(document, { anyOrder: true, strings }).value(
        [document.root],
        syntax.arguments.notation,
        'object',
      );
    const anyObject = (): Expression => {
      parameters.unenforced.add('all at #');
      return objects(new SchemaDocument(true, ''));
    };
    const values = {
      ...essential(objects(parameters), `No object can satisfy the schema of the tool ${name}.`),
      otherwise: parameters.rigour === 'lenient' ? anyObject : undefined,
    };
    return { name, call: rule(() => sequence([regex(headOf(syntax, name)), values, tail])) };
  });
  const first = calls.map(({ name, call }) =>
    sequence([choice(syntax.openers(name).map(literal)), lead, call]),
  );
  const further =
    parallel && syntax.again !== undefined
      ? repeat(sequence([regex(syntax.again), choice(calls.map(({ call }) => call))]))
      : EMPTY;
  return sequence([choice(first), further, regex(syntax.end ?? '')]);
}
