import { randomUUID } from 'node:crypto';
import type { Tool, ToolCall } from '../../../../inference/generation.ts';
import { callChecker, checkHeld, partialMatchLength } from '../held-text.ts';
import { SchemaDocument } from '../schema/document.ts';
import type { ArgumentReader } from './arguments.ts';
import { headOf, type CallSyntax } from './syntaxes.ts';

export interface CallableTool {
  name: string;
  parameters: SchemaDocument;
}

export function parametersOf({ name, parameters, strict }: Tool): SchemaDocument {
  return new SchemaDocument(parameters, `The schema of the tool ${name}`, strict ? 'strict' : 'lenient');
}

export interface ContentAndCalls {
  content: string;
  /** The next pieces of calls. */
  calls: ToolCall[];
}

/** Splits a reply's content into text and calls as it streams. What never becomes a call stays text. */
export class CallParser {
  readonly openers: string[];
  /** The syntax's markers that may be made of control tokens. */
  readonly markers: string[];
  readonly #syntax: CallSyntax;
  readonly #tools: readonly CallableTool[];
  #heads: { tool: CallableTool; pattern: RegExp }[] | undefined;
  #reader: ArgumentReader | undefined;
  #check = callChecker();
  #held = '';
  /** The latest call, without its arguments. */
  #call: ToolCall | undefined;
  /** Whether no piece of the latest call has been given out. */
  #isNewCall = false;
  #output: ContentAndCalls = { content: '', calls: [] };

  constructor(syntax: CallSyntax, tools: readonly CallableTool[]) {
    this.#syntax = syntax;
    this.#tools = tools;
    this.openers = [...new Set(tools.flatMap(({ name }) => syntax.openers(name)))];
    this.markers = [...syntax.tags, ...(syntax.fences ?? [])];
  }

  push(text: string): ContentAndCalls {
    this.#output = { content: '', calls: [] };
    this.#held += text;
    if (!this.#heads) this.#readText();
    while (this.#reader ? this.#readArguments(this.#reader) : this.#readHead());
    checkHeld(this.#held);
    return this.#output;
  }

  /** Whether the arguments of the last call have yet to end. */
  get inCall(): boolean {
    return this.#reader !== undefined;
  }

  /** The text that was held back. If the reply was cut short, held text that is not blank is half a call, and is dropped. */
  end(cutShort = false): string {
    if (cutShort && this.#held.trim() !== '') return '';
    if (!this.#call) return this.#held;
    const { tail, end = '' } = this.#syntax;
    const closing = this.#reader ? null : new RegExp(`^${tail}${end}`).exec(this.#held);
    return closing ? this.#held.slice(closing[0].length).trimEnd() : '';
  }

  /** White space before a call is not text. */
  #readText(): void {
    const { fences = [], lead = '' } = this.#syntax;
    const text = fences.reduce((rest, fence) => rest.replaceAll(fence, ''), this.#held);
    const starts = this.openers.map((opener) => text.indexOf(opener)).filter((index) => index >= 0);
    const end = Math.min(...starts, text.length - partialMatchLength(text, [...this.openers, ...fences]));
    this.#output.content = text.slice(0, end).trimEnd();
    this.#held = text.slice(this.#output.content.length);
    if (starts.length === 0) return;
    this.#expect((name) => {
      const openers = this.#syntax.openers(name).map((opener) => RegExp.escape(opener));
      return String.raw`\s*(${openers.join('|')})${lead}`;
    });
  }

  #expect(before: (name: string) => string): void {
    const syntax = this.#syntax;
    this.#heads = this.#tools.map((tool) => ({
      tool,
      pattern: new RegExp(`^${before(tool.name)}${headOf(syntax, tool.name)}(?=${syntax.arguments.start})`),
    }));
  }

  #readHead(): boolean {
    for (const { tool, pattern } of this.#heads ?? []) {
      const head = pattern.exec(this.#held);
      if (!head) continue;
      this.#held = this.#held.slice(head[0].length);
      this.#reader = this.#syntax.arguments.reader(tool.parameters);
      this.#check = callChecker();
      this.#isNewCall = true;
      const id = `call_${randomUUID().replaceAll('-', '')}`;
      this.#call = { type: 'tool-call', id, name: tool.name, arguments: '' };
      return true;
    }
    return false;
  }

  #readArguments(reader: ArgumentReader): boolean {
    const { json, rest } = reader(this.#held);
    this.#check(this.#held, json);
    if (this.#call && (json !== '' || this.#isNewCall)) {
      this.#isNewCall = false;
      this.#output.calls.push({ ...this.#call, arguments: json });
    }
    this.#held = rest ?? '';
    if (rest === undefined) return false;
    const { tail, again = '(?!)' } = this.#syntax;
    this.#reader = undefined;
    this.#expect(() => tail + again);
    return true;
  }
}
