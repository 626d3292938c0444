import { z } from 'zod';
import { partsOf, textOf, textParts, type Part } from '../../../../contract/parts.ts';
import type { PromptMessage, ToolCall } from '../../../inference/generation.ts';
import { continuing } from '../core/ask.ts';
import { Content } from '../core/content.ts';
import type { Exchange } from '../core/exchange.ts';
import { functionSchema, parsedArguments, toolOf } from '../core/tools.ts';
import { jsonText, label, listUpTo, MOST, name as nameField } from '../http/fields.ts';
import { answer, loadOrUnload } from './answer.ts';
import { commonFields, imagesField, withImages } from './common.ts';

const TYPE = '(?:object|array|string|number|integer|boolean|null)';
/** Ollama's Python client writes the type of a function's `int | str` as "integer, string". */
const TYPE_LIST = new RegExp(`"type": ?"(${TYPE}(?:, ${TYPE}){1,6})"`, 'g');
const asList = (_: string, types: string): string => `"type":${JSON.stringify(types.split(', '))}`;

const call = z.object({
  id: nameField.nullish(),
  type: label,
  function: z.object({ index: label, name: nameField, arguments: jsonText.nullish() }),
});

const message = z.object({
  role: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['system', 'user', 'assistant', 'tool'])),
  content: z.string().nullish(),
  thinking: z.string().nullish(),
  images: imagesField.nullish(),
  tool_calls: listUpTo(MOST.calls, call).nullish(),
  tool_name: nameField.nullish(),
  tool_call_id: nameField.nullish(),
});

const chatRequest = commonFields.extend({
  messages: listUpTo(MOST.messages, message).default([]),
  tools: listUpTo(MOST.tools, z.object({ type: label, function: functionSchema })).default([]),
  /** Ollama has neither of these. They are OpenAI's. */
  tool_choice: z.enum(['none', 'auto', 'required']).optional(),
  parallel_tool_calls: z.boolean().optional(),
});

export async function chat(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(chatRequest);
  if (body.messages.length === 0) return loadOrUnload(exchange, body, wrap);
  const read = await Content.read(exchange, {
    model: body.model,
    preset: body.options?.preset,
    messages: body.messages,
    isContinued: true,
  });
  const tools = body.tools.map((tool) =>
    toolOf({ ...tool.function, parameters: tool.function.parameters?.replaceAll(TYPE_LIST, asList) }),
  );
  const offer = { tools, toolChoice: body.tool_choice, parallelToolCalls: body.parallel_tool_calls };
  const conversation = { ...continuing(promptMessages(body.messages, read)), pictures: read.pictures };
  return answer(exchange, body, { ...conversation, ...offer }, wrap);
}

function wrap(parts: Part[]): object {
  const reasoning = textOf(parts, 'reasoning');
  const calls = partsOf(parts, 'tool-call').flatMap(({ id, name, arguments: json }, index) => {
    const whole = parsedArguments(json);
    return whole ? [{ id, function: { index, name, arguments: whole } }] : [];
  });
  return {
    message: {
      role: 'assistant',
      content: textOf(parts),
      ...(reasoning && { thinking: reasoning }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  };
}

/** Calls need no ids here: a result answers the first open call of its tool, or else the first of any. */
function promptMessages(messages: z.infer<typeof message>[], read: Content): PromptMessage[] {
  let open: ToolCall[] = [];
  let count = 0;
  return messages.map(
    ({ role, content, images, thinking, tool_calls: calls, tool_name: tool, tool_call_id: callId }) => {
      const blocks = images?.length ? withImages(content ?? '', images) : (content ?? '');
      if (role === 'tool') {
        const answered =
          open.find(({ id }) => id === callId) ?? open.find(({ name }) => name === tool) ?? open[0];
        open = open.filter((other) => other !== answered);
        return read.result(answered?.id ?? '', blocks);
      }
      if (role !== 'assistant') return { role, parts: read.parts(blocks) };
      open = (calls ?? []).map(({ id, function: called }) => ({
        type: 'tool-call',
        // Mistral's templates insist on nine letters or digits.
        id: id ?? `call${String(count++).padStart(5, '0')}`,
        name: called.name,
        arguments: called.arguments ?? '{}',
      }));
      return { role, parts: [...textParts(read.text(blocks), thinking ?? ''), ...open] };
    },
  );
}
