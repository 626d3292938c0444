import type { Outcome } from '../../../../../contract/activity.ts';
import type { GenerationRequest, JsonSchema, Tool } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { isJsonObject, parseExact } from '../../../../support/exact-json.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import type { ChatTemplate } from '../../../chat-template/chat-template.ts';
import { parametersOf, type CallableTool } from '../../formats/tools/call-parser.ts';
import { HERMES, type CallSyntax } from '../../formats/tools/syntaxes.ts';
import { declare, nativeSyntax } from './detection.ts';

const MOST_TOOLS = 512;
const NAME = /^[^\s"\\<>[\]{}]{1,128}$/;
const OTHER_WAYS_TO_KEYS = [
  'additionalProperties',
  'propertyNames',
  'patternProperties',
  'minProperties',
  'required',
  '$ref',
  'allOf',
  'anyOf',
  'oneOf',
];

/** How a request uses tools. A request with no tools has this too, if its history holds calls. */
export interface ToolUse {
  syntax: CallSyntax;
  shown: Tool[];
  /** `shown` as the template takes them. If undefined, tools and calls are written into the messages as text. */
  declarations: unknown[] | undefined;
  callable: CallableTool[];
  required: boolean;
  parallel: boolean;
  outcomes: Outcome[];
}

export function toolUseOf(template: ChatTemplate, request: GenerationRequest): ToolUse | undefined {
  const { messages, tools = [], toolChoice = 'auto', parallelToolCalls = true } = request;
  const named = typeof toolChoice === 'object' ? toolChoice.name : undefined;
  const required = named !== undefined || toolChoice === 'required';
  checkTools(tools, required, named);
  const shown = toolChoice === 'none' ? [] : tools.map(withParameters);
  const hasHistory = messages.some(
    ({ role, parts }) => role === 'tool' || parts.some(({ type }) => type === 'tool-call'),
  );
  if (shown.length === 0 && !hasHistory) return undefined;

  const callable = shown
    .filter(({ name }) => name === (named ?? name))
    .map((tool) => ({ name: tool.name, parameters: parametersOf(closed(tool)) }));
  const own = nativeSyntax(template);
  const declarations = own ? declare(template, own, shown) : undefined;
  const syntax = declarations && own;
  const cause = own ? 'cannot show these tools' : 'has no tool format that Gesso knows';
  const outcome = syntax
    ? info('tools.native', `Tool calls are in the model's own format (${syntax.title})`)
    : warning(
        'tools.generic',
        `The model's chat template ${cause}, so a generic format is used. A model that was trained to use tools will call them more sensibly.`,
      );
  const parallel = parallelToolCalls && named === undefined;
  return { syntax: syntax ?? HERMES, shown, declarations, callable, required, parallel, outcomes: [outcome] };
}

function checkTools(tools: Tool[], required: boolean, named: string | undefined): void {
  const refuse = (message: string): never => {
    throw new RequestError('invalid', message);
  };
  if (tools.length > MOST_TOOLS) refuse(`A request may have at most ${MOST_TOOLS} tools.`);
  const names = new Set<string>();
  for (const { name } of tools) {
    if (!NAME.test(name)) {
      refuse(
        `A tool cannot be called ${JSON.stringify(name)}. Use 1 to 128 characters, with no space, quote or bracket.`,
      );
    }
    if (names.has(name)) refuse(`There are two tools called ${name}.`);
    names.add(name);
  }
  if (named !== undefined && !names.has(named))
    refuse(`The tool choice is ${named}, but there is no such tool.`);
  if (required && tools.length === 0) refuse('A tool call is required, but there are no tools.');
}

function withParameters(tool: Tool<JsonSchema>): Tool {
  const parameters = parseExact(tool.parameters);
  const isBare = isJsonObject(parameters) && Object.keys(parameters).length === 0;
  return { ...tool, parameters: isBare ? { type: 'object', properties: {} } : parameters };
}

/**
 * An empty list of parameters means that the tool takes none, and not that it takes any. But some clients add one
 * to every schema that lacks it, also where other keywords say what the tool takes.
 */
function closed(tool: Tool): Tool {
  const { parameters } = tool;
  if (!isJsonObject(parameters) || !isJsonObject(parameters.properties)) return tool;
  const saysMore = OTHER_WAYS_TO_KEYS.some((name) => [parameters[name] ?? []].flat().length > 0);
  const isEmpty = Object.keys(parameters.properties).length === 0 && !saysMore;
  return isEmpty ? { ...tool, parameters: { ...parameters, additionalProperties: false } } : tool;
}
