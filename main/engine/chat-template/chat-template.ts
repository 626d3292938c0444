import { randomUUID } from 'node:crypto';
import type { Outcome } from '../../../contract/activity.ts';
import type { FlatMessage, ToolCall } from '../../inference/generation.ts';
import { RequestError } from '../../inference/request-error.ts';
import { messageOf } from '../../support/errors.ts';
import { parseExact } from '../../support/exact-json.ts';
import { info, warning } from '../../support/outcomes.ts';
import { RunawayError } from './jinja/budget.ts';
import { MarkedText } from './jinja/marked-text.ts';
import { substitute } from './jinja/members.ts';
import { compileJinja } from './jinja/template.ts';

const PROBE = 'GessoProbe';
const PROBING: TemplateMessage[] = [{ role: 'user', content: PROBE }];

/** A message as a template takes it, which may have calls or reasoning under the names that templates know. */
export type TemplateMessage = Pick<FlatMessage, 'role' | 'content'> & Partial<Record<TemplateField, unknown>>;
type TemplateField = 'reasoning_content' | 'thinking' | 'tool_calls' | 'tool_call_id' | 'name';

export type Variables = Record<string, unknown>;

/** With `openReply`, the text ends where the model's reply begins. */
type Format = (messages: TemplateMessage[], openReply: boolean, variables?: Variables) => MarkedText;

export interface TemplateSource {
  chatTemplate: string | null;
  bosText: string;
  eosText: string;
  /** llama.cpp's built-in format for a template's family, or null if it has none. Main has no llama.cpp to ask. */
  formatBuiltIn?(template: string, messages: TemplateMessage[], openReply: boolean): string | null;
}

/** A GGUF's chat template, or what stands in for it. */
export class ChatTemplate {
  /** The template's Jinja. Empty for a model that has none. */
  readonly source: string;
  readonly outcomes: Outcome[];
  /** Whether `thinkingVariables` change what the template writes. */
  readonly hasThinkingSwitch: boolean;
  readonly #format: Format;

  /** `override` replaces the file's template. An override that does not work throws, and gets no fallback. */
  constructor(source: TemplateSource, override?: string) {
    this.source = override ?? source.chatTemplate ?? '';
    ({ format: this.#format, outcomes: this.outcomes } = chooseFormat(source, override));
    const [on, off] = [true, false].map((thinking) => this.attempt(PROBING, thinkingVariables(thinking)));
    this.hasThinkingSwitch = on !== undefined && off !== undefined && on.value !== off.value;
  }

  render(messages: TemplateMessage[], openReply: boolean, variables: Variables = {}): MarkedText {
    try {
      return this.#format(messages, openReply, variables);
    } catch (error) {
      throw refusal(error);
    }
  }

  /** The prompt for a reply, or undefined if the template refuses. A template that runs away still throws. */
  attempt(messages: TemplateMessage[], variables: Variables): MarkedText | undefined {
    try {
      return this.#format(messages, true, variables);
    } catch (error) {
      if (error instanceof RunawayError) throw refusal(error);
      return undefined;
    }
  }
}

/** Whether a template has its model think when nothing says. Undefined if it has no switch, or does not work. */
export function thinksByDefault(chatTemplate: string): boolean | undefined {
  // Each name of the switch has this word, so most templates need not be compiled.
  if (!chatTemplate.includes('thinking')) return undefined;
  try {
    const template = new ChatTemplate({ chatTemplate, bosText: '<s>', eosText: '</s>' });
    const [unsaid, off] = [null, false].map((thinking) =>
      template.attempt(PROBING, thinkingVariables(thinking)),
    );
    return template.hasThinkingSwitch ? unsaid?.value !== off?.value : undefined;
  } catch {
    // The engine reports a template that does not work, when it loads the model.
    return undefined;
  }
}

/** A conversation as the templates of Hugging Face take one. */
export function nativeHistory(messages: FlatMessage[]): TemplateMessage[] {
  const names = new Map<string, string>();
  return messages.map(({ role, content, reasoning, toolCalls = [], toolCallId = '' }) => {
    const plain = { role, content, ...(reasoning !== undefined && { reasoning_content: reasoning }) };
    if (role === 'tool') return { ...plain, tool_call_id: toolCallId, name: names.get(toolCallId) ?? '' };
    if (toolCalls.length === 0) return plain;
    const calls = toolCalls.map((call) => {
      names.set(call.id, call.name);
      return { id: call.id, type: 'function', function: { name: call.name, arguments: argumentsOf(call) } };
    });
    // gpt-oss has one place for what comes before a call, and refuses to be given both.
    return { ...plain, tool_calls: calls, ...(reasoning && content === '' && { thinking: reasoning }) };
  });
}

/** A call that was cut short is not JSON, and is shown as the text that it is. */
export function argumentsOf(call: ToolCall): unknown {
  try {
    return parseExact(call.arguments.trim() || '{}');
  } catch {
    return call.arguments;
  }
}

/** Templates have several names for the one switch. Null leaves each at its default. */
export function thinkingVariables(thinking: boolean | null): Variables {
  return thinking === null ? {} : { enable_thinking: thinking, thinking };
}

function refusal(error: unknown): RequestError {
  const message =
    error instanceof RunawayError
      ? `was stopped, since ${error.message}. Choose another template in the model's load options.`
      : `refused this conversation: ${messageOf(error)}`;
  return new RequestError('invalid', `The model's chat template ${message}`);
}

function chooseFormat(source: TemplateSource, override?: string): { format: Format; outcomes: Outcome[] } {
  const chatTemplate = override ?? source.chatTemplate;
  const outcomes = override
    ? [info('model.template.override', 'The chosen chat template replaces the file’s own')]
    : [];
  if (!chatTemplate) {
    const message =
      'The model has no chat template, so ChatML is used. It may be a base model: one named "instruct" or "chat" will answer better.';
    return { format: builtIn('chatml', source), outcomes: [warning('model.template.missing', message)] };
  }
  const plain = jinja(chatTemplate, source, null);
  const fault = faultOf(plain);
  if (!fault) return { format: plain, outcomes };
  const failure = new Error(
    `${override ? 'the chosen' : 'its'} chat template does not work: ${fault.message}`,
  );
  if (fault instanceof RunawayError) throw failure;

  // Some templates take for granted that there is a list of tools.
  const withNoTools = jinja(chatTemplate, source, []);
  if (!faultOf(withNoTools)) return { format: withNoTools, outcomes };

  // Some templates of models that see take a message's content only as a list of parts.
  const withParts = jinja(chatTemplate, source, null, (text) => [{ type: 'text', text }]);
  if (!faultOf(withParts)) return { format: withParts, outcomes };

  const format = builtIn(chatTemplate, source);
  if (override || faultOf(format)) throw failure;
  const message = `The model's chat template could not be run (${fault.message}), so llama.cpp's built-in format for its family is used. Replies may differ a little.`;
  return { format, outcomes: [warning('model.template.built-in', message)] };
}

/** The variables are those that transformers passes. A role is ours, and may be part of a control token. */
function jinja(
  source: string,
  { bosText, eosText }: TemplateSource,
  noTools: null | [],
  contentOf = (text: string): unknown => text,
): Format {
  const defaults = {
    bos_token: MarkedText.own(bosText),
    eos_token: MarkedText.own(eosText),
    documents: null,
  };
  let render: ReturnType<typeof compileJinja> | undefined;
  return (messages, openReply, variables) =>
    (render ??= compileJinja(source))({
      ...defaults,
      ...variables,
      tools: variables?.tools ?? noTools,
      messages: messages.map((message) => ({
        ...message,
        role: MarkedText.own(message.role),
        content: contentOf(message.content),
      })),
      add_generation_prompt: openReply,
    });
}

function builtIn(template: string, source: TemplateSource): Format {
  return withPlaceholders((messages, openReply) => {
    const text = source.formatBuiltIn?.(template, messages, openReply) ?? null;
    if (text === null) throw new Error('llama.cpp has no built-in format like it');
    return MarkedText.own(text);
  });
}

/**
 * A built-in format cannot mark which characters are a message's. So it is given placeholders, and the texts are put
 * in afterwards. White space at the ends of a text stays outside its placeholder, where the format may trim it.
 */
function withPlaceholders(format: Format): Format {
  return (messages, openReply, variables) => {
    const mark = randomUUID();
    const placeholders = messages.map((message, index) => ({
      ...message,
      content: message.content.replace(message.content.trim() || mark, `${mark}${index}_`),
    }));
    return substitute(
      format(placeholders, openReply, variables),
      new RegExp(`${mark}(\\d+)_`, 'g'),
      (match) => MarkedText.foreign(messages[Number(match[1])]?.content.trim() ?? ''),
    );
  };
}

/** Why a format fails to show a message, if it does. */
function faultOf(format: Format): Error | null {
  try {
    return format(PROBING, true).value.includes(PROBE) ? null : new Error('it leaves out the message');
  } catch (error) {
    return error instanceof Error ? error : new Error(messageOf(error));
  }
}
