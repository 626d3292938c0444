import { z } from 'zod';
import type { Tool } from '../../../../inference/generation.ts';
import type { Exchange } from '../../core/exchange.ts';
import { functionSchema, functionsAmong, otherTool, toolOf } from '../../core/tools.ts';
import { invalid } from '../../http/errors.ts';
import { listUpTo, MOST, textUpTo } from '../../http/fields.ts';
import { asWritten } from '../../http/pace.ts';
import { asFunction, paragraphs, toolGrammar } from '../custom-tools.ts';

const functionTool = functionSchema.extend({ type: z.literal('function') });

const customTool = functionSchema.pick({ name: true, description: true }).extend({
  type: z.literal('custom'),
  format: z
    .discriminatedUnion('type', [
      z.object({ type: z.literal('text') }),
      toolGrammar.extend({ type: z.literal('grammar') }),
    ])
    .nullish(),
});

/** A namespace's description is repeated in each of its tools. */
const MOST_SHARED_DESCRIPTION = 20_000;

const namespaceTool = functionSchema.pick({ name: true }).extend({
  description: textUpTo(MOST_SHARED_DESCRIPTION).nullish(),
  type: z.literal('namespace'),
  tools: listUpTo(MOST.tools, z.discriminatedUnion('type', [functionTool, customTool])),
});

export const toolSchema = z.union([
  z.discriminatedUnion('type', [functionTool, customTool, namespaceTool]),
  otherTool('function', 'custom', 'namespace'),
]);

/** A tool as the client knows it. */
export interface Callee {
  name: string;
  namespace?: string | null;
}

/** A tool as the client knows it, and as the model does. */
export interface Offered extends Callee {
  isCustom: boolean;
  tool: Tool<string>;
}

/** Models know no namespaces, so one becomes a part of the name. */
export function flatName({ name, namespace }: Callee): string {
  return namespace ? `${namespace}__${name}` : name;
}

export function offer(exchange: Exchange, tools: z.infer<typeof toolSchema>[] = []): Offered[] {
  const offerOne = (
    given: z.infer<typeof functionTool | typeof customTool>,
    group?: z.infer<typeof namespaceTool>,
  ): Offered => {
    const callee = { name: given.name, namespace: group?.name };
    const tool =
      given.type === 'custom'
        ? asFunction(exchange, given, given.format?.type === 'grammar' ? given.format : undefined)
        : toolOf(given);
    const description = group ? paragraphs(group.description, tool.description) : tool.description;
    const isCustom = given.type === 'custom';
    return { ...callee, isCustom, tool: { ...tool, name: flatName(callee), description } };
  };
  const functions = functionsAmong(exchange, tools);
  const count = functions.reduce(
    (sum, given) => sum + (given.type === 'namespace' ? given.tools.length : 1),
    0,
  );
  if (count > MOST.tools)
    throw invalid('tools', `must have at most ${MOST.tools} entries, with those in namespaces`);
  return functions.flatMap((given) =>
    given.type === 'namespace' ? given.tools.map((member) => offerOne(member, given)) : offerOne(given),
  );
}

/** A tool as the client wrote it, for a response to repeat. */
export function repeated(tool: z.infer<typeof toolSchema>): object {
  if ('other' in tool || tool.type === 'custom') return tool;
  if (tool.type === 'namespace') return { ...tool, tools: tool.tools.map(repeated) };
  return { ...tool, parameters: asWritten(tool.parameters) };
}
