// A reply's start holds its tools' syntax and schemas, which are code. Between threads they go by name.
import { schemaValue, type GenerationRequest } from '../../../inference/generation.ts';
import type { ReplyStart } from './prompt/request-prompt.ts';
import type { CallableTool } from '../formats/tools/call-parser.ts';
import { parametersOf } from './prompt/declarations.ts';
import { HERMES, SYNTAXES } from '../formats/tools/syntaxes.ts';

interface PackedStart extends Omit<ReplyStart, 'tools'> {
  tools?: { syntax: number; callable: string[]; required: boolean; parallel: boolean };
}

export type Packed<Plan> = Omit<Plan, 'start'> & { start: PackedStart };

export function packStart<Plan extends { start: ReplyStart }>(plan: Plan): Packed<Plan> {
  const { tools } = plan.start;
  const packed = tools && {
    syntax: SYNTAXES.indexOf(tools.syntax),
    callable: tools.callable.map(({ name }) => name),
    required: tools.required,
    parallel: tools.parallel,
  };
  return { ...plan, start: { ...plan.start, tools: packed } };
}

/** A tool's schema is read only if the model calls it. */
export function unpackStart({ tools, ...start }: PackedStart, request: GenerationRequest): ReplyStart {
  if (!tools) return start;
  const callable = (request.tools ?? [])
    .filter(({ name }) => tools.callable.includes(name))
    .map(({ name, parameters }): CallableTool => ({
      name,
      get parameters() {
        return parametersOf({ name, parameters: schemaValue(parameters) });
      },
    }));
  return { ...start, tools: { ...tools, syntax: SYNTAXES[tools.syntax] ?? HERMES, callable } };
}
