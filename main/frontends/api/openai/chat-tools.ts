import { z } from 'zod';
import type { ToolCall } from '../../../inference/generation.ts';
import type { Ask } from '../core/ask.ts';
import type { Exchange } from '../core/exchange.ts';
import { functionSchema, functionsAmong, otherTool, toolOf } from '../core/tools.ts';
import { jsonText, label, listUpTo, MOST, name as nameField } from '../http/fields.ts';
import { argumentsOfInput, asFunction, inputOfArguments, toolGrammar } from './custom-tools.ts';

const named = z.object({ name: nameField });

const customSchema = functionSchema.pick({ name: true, description: true }).extend({
  format: z
    .discriminatedUnion('type', [
      z.object({ type: z.literal('text') }),
      z.object({ type: z.literal('grammar'), grammar: toolGrammar }),
    ])
    .nullish(),
});

const toolSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('function'), function: functionSchema }),
  z.object({ type: z.literal('custom'), custom: customSchema }),
]);

/** Cursor spells a custom tool as for responses, and cannot read a call to one. That too is left unused. */
const unusedTool = otherTool('function').refine((tool) => tool.type !== 'custom' || !('custom' in tool), {
  abort: true,
});

const namedTool = z.discriminatedUnion('type', [
  z.object({ type: z.literal('function'), function: named }),
  z.object({ type: z.literal('custom'), custom: named }),
]);

export const toolFields = z.object({
  tools: listUpTo(MOST.tools, z.union([toolSchema, unusedTool])).optional(),
  tool_choice: z
    .union(
      [
        z.enum(['none', 'auto', 'required']),
        ...namedTool.options,
        z.object({
          type: z.literal('allowed_tools'),
          allowed_tools: z.object({
            mode: z.enum(['auto', 'required']),
            tools: listUpTo(MOST.tools, namedTool),
          }),
        }),
      ],
      { error: 'must be none, auto, required, a function or allowed_tools' },
    )
    .optional(),
  parallel_tool_calls: z.boolean().optional(),
  functions: listUpTo(MOST.tools, functionSchema).optional(),
  function_call: z.union([z.enum(['none', 'auto']), named]).optional(),
});
type ToolFields = z.infer<typeof toolFields>;

/** Some clients send the arguments as an object. */
export const functionCall = named.extend({
  arguments: z.union([z.string(), jsonText]),
  parsed_arguments: label,
});

const tracked = { id: nameField, index: label };

export const callSchema = z.union([
  z.object({ ...tracked, type: label, function: functionCall }),
  z.object({ ...tracked, type: z.literal('custom'), custom: named.extend({ input: z.string() }) }),
]);

/** A client that declared `functions`, as was done before there were `tools`, is answered in kind. */
export function speaksOfFunctions({ functions, tools }: ToolFields): boolean {
  return functions !== undefined && tools === undefined;
}

export function toolsOf(
  exchange: Exchange,
  body: ToolFields,
): Pick<Ask, 'tools' | 'toolChoice' | 'parallelToolCalls'> {
  const {
    functions,
    function_call: older,
    tool_choice: choice,
    parallel_tool_calls: parallelToolCalls,
  } = body;
  if (speaksOfFunctions(body)) {
    if (choice) exchange.leaveUnused(['tool_choice'], 'functions are chosen with function_call');
    return { tools: functions?.map(toolOf), toolChoice: older, parallelToolCalls: false };
  }
  if (functions) exchange.leaveUnused(['functions'], 'there are tools');
  if (older) exchange.leaveUnused(['function_call'], 'tools are chosen with tool_choice');
  const tools = functionsAmong(exchange, body.tools).map((tool) => {
    if (tool.type === 'function') return toolOf(tool.function);
    const { format } = tool.custom;
    return asFunction(exchange, tool.custom, format?.type === 'grammar' ? format.grammar : undefined);
  });
  if (typeof choice !== 'object') return { tools, toolChoice: choice, parallelToolCalls };
  if (choice.type !== 'allowed_tools')
    return { tools, toolChoice: { name: nameOf(choice) }, parallelToolCalls };
  const allowed = new Set(choice.allowed_tools.tools.map(nameOf));
  return {
    tools: tools.filter(({ name }) => allowed.has(name)),
    toolChoice: choice.allowed_tools.mode,
    parallelToolCalls,
  };
}

export function isCustom({ tools = [] }: ToolFields, name: string): boolean {
  return tools.some((tool) => !('other' in tool) && tool.type === 'custom' && tool.custom.name === name);
}

export function readCall(call: z.infer<typeof callSchema>): ToolCall {
  const [name, json] =
    'custom' in call
      ? [call.custom.name, argumentsOfInput(call.custom.input)]
      : [call.function.name, call.function.arguments || '{}'];
  return { type: 'tool-call', id: call.id, name, arguments: json };
}

export function writeCall(body: ToolFields, { id, name, arguments: json }: ToolCall): object {
  return isCustom(body, name)
    ? { id, type: 'custom', custom: { name, input: inputOfArguments(json) } }
    : { id, type: 'function', function: { name, arguments: json } };
}

function nameOf(tool: z.infer<typeof namedTool>): string {
  return tool.type === 'function' ? tool.function.name : tool.custom.name;
}
