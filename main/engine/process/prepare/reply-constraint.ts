import type { Outcome } from '../../../../contract/activity.ts';
import type { Format, GenerationRequest } from '../../../inference/generation.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { parseExact } from '../../../support/exact-json.ts';
import { warning } from '../../../support/outcomes.ts';
import type { ConstraintSpec, Network } from '../addon/constraint.ts';
import { createConstraint } from '../formats/constraint.ts';
import {
  choice,
  EMPTY,
  essential,
  IMPOSSIBLE,
  literal,
  optional,
  repeat,
  rule,
  sequence,
  SILENT,
  symbol,
  type Expression,
} from '../formats/grammar/expression.ts';
import { freeText } from '../formats/grammar/free-text.ts';
import { parseGbnf } from '../formats/grammar/gbnf.ts';
import { networkOf } from '../formats/grammar/network.ts';
import { regex } from '../formats/grammar/pattern.ts';
import { Recent } from '../formats/grammar/recent.ts';
import type { ReasoningMarkers } from '../formats/reasoning.ts';
import type { ReplyText } from '../formats/reply/reply-text.ts';
import { SchemaCompiler } from '../formats/schema/compiler.ts';
import { SchemaDocument } from '../formats/schema/document.ts';
import { JSON_NOTATION } from '../formats/schema/notation.ts';
import { StringRules } from '../formats/schema/string-rules.ts';
import type { CallableTool } from '../formats/tools/call-parser.ts';
import { headOf, type CallSyntax } from '../formats/tools/syntaxes.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';
import { stageAfter, type RequestPrompt, type Stage } from './prompt/request-prompt.ts';
import { refusing } from './refusing.ts';

export interface ReplyConstraint {
  constraint?: ConstraintSpec;
  /** What the user asked for and will not get. */
  notices: Outcome[];
}

/** The rule that holds a reply to its format and its tools' schemas, if it has either. */
export function replyConstraint(
  { format, settings, inheritedTokens }: GenerationRequest,
  plan: RequestPrompt,
  text: ReplyText,
  vocabulary: Vocabulary,
): ReplyConstraint {
  if (!format && !plan.tools?.callable.length) return { notices: [] };
  if (inheritedTokens)
    throw new RequestError('invalid', 'Tokens cannot be inherited by a reply with a format or tools.');
  if (settings.ignore_eos) {
    throw new RequestError(
      'invalid',
      'ignore_eos cannot be used with a format or with tools: such a reply has to end.',
    );
  }

  const { network, unenforced } = compileReply(format, plan, vocabulary);
  const controls = Array.from(vocabulary.controlTokens.values(), ({ token }) => token);
  const shownTokens = Int32Array.from(controls.filter((token) => text.shows(token)));
  const constraint = { ...network, shownTokens, opening: plan.start.prefix };
  if (plan.start.prefix.length > 0) refusing(() => createConstraint(constraint, vocabulary)).close();

  return { constraint, notices: unenforced.length > 0 ? [unenforcedOutcome(unenforced)] : [] };
}

function unenforcedOutcome(places: string[]): Outcome {
  const message = `These keywords cannot be enforced, so check them yourself: ${someOf(places)}.`;
  return { ...warning('format.unenforced', message), logged: 'Some keywords of a schema cannot be enforced' };
}

interface ReplyGrammar {
  network: Network;
  /** Each schema keyword that the grammar leaves out, with its place. */
  unenforced: string[];
}

const MOST_NAMED = 10;
const MOST_PLACE_LENGTH = 200;

/** An agent sends the same tools with every request. */
const GRAMMARS_KEPT = 8;
const grammars = new WeakMap<Vocabulary, Recent<ReplyGrammar>>();

/** All that a reply may be, from where its prompt ends: any reasoning, which is free, then an answer or calls. */
function compileReply(format: Format | undefined, plan: RequestPrompt, vocabulary: Vocabulary): ReplyGrammar {
  const { start, tools } = plan;
  const reasoning = start.markers && reasoningOf(start.markers, plan);
  const callable = tools?.callable ?? [];
  const schemas = callable.map(({ name, parameters }) => [name, parameters.root, parameters.rigour]);
  const key = JSON.stringify([
    format,
    reasoning,
    tools?.syntax.title,
    tools?.required,
    tools?.parallel,
    schemas,
  ]);
  const recent = grammars.get(vocabulary) ?? new Recent<ReplyGrammar>(GRAMMARS_KEPT);
  grammars.set(vocabulary, recent);
  return recent.get(key, () => {
    const { answer, schema } = format ? answerOf(format, vocabulary) : {};
    const network = networkOf(sequence([reasoning ? thoughtOf(reasoning) : EMPTY, contentOf(answer, plan)]));
    for (const document of [schema, ...callable.map(({ parameters }) => parameters)]) checkStrict(document);
    const ofTools = callable.flatMap(({ name, parameters }) =>
      Array.from(parameters.unenforced, (place) => `${place} of ${name}`),
    );
    return { network, unenforced: [...(schema?.unenforced ?? []), ...ofTools] };
  });
}

function checkStrict(schema: SchemaDocument | undefined): void {
  if (schema?.rigour !== 'strict') return;
  const unmet = [...schema.unenforced.difference(schema.nonstandard)];
  if (unmet.length === 0) return;
  schema.fail(
    `is strict, but these keywords cannot be enforced: ${someOf(unmet)}. Remove them, or set strict to false`,
  );
}

/** Lists places in a schema, briefly enough for a message however many and long they are. */
function someOf(places: string[]): string {
  const named = places.slice(0, MOST_NAMED).map((place) => place.slice(0, MOST_PLACE_LENGTH));
  return named.join(', ') + (places.length > MOST_NAMED ? `, and ${places.length - MOST_NAMED} more` : '');
}

function answerOf(format: Format, vocabulary: Vocabulary): { answer: Expression; schema?: SchemaDocument } {
  if (format.type === 'grammar') {
    return {
      answer: essential(
        parseGbnf(format.gbnf, vocabulary),
        'The grammar matches no text: some rule of it never ends.',
      ),
    };
  }
  const schema = new SchemaDocument(
    format.type === 'json' ? { type: 'object' } : parseExact(format.schema),
    'The schema',
    format.type === 'schema' && format.strict ? 'strict' : 'plain',
  );
  const value = new SchemaCompiler(schema, { anyOrder: false }).value([schema.root], JSON_NOTATION);
  // SentencePiece puts a space at the start of a text's first token.
  return {
    answer: sequence([regex('[ \n]?'), essential(value, 'No value can satisfy the schema.')]),
    schema,
  };
}

interface Reasoning extends ReasoningMarkers {
  stage: Stage;
  mayOpen: boolean;
}

function reasoningOf(markers: ReasoningMarkers, { mayReason, start }: RequestPrompt): Reasoning {
  const stage = stageAfter(start.promptEnd, markers);
  const hasOpened = Buffer.from(start.prefix).toString().trimStart().startsWith(markers.open);
  return { ...markers, stage, mayOpen: hasOpened || (mayReason && stage === 'before') };
}

function thoughtOf({ open, close, direct = '', stage, mayOpen }: Reasoning): Expression {
  const space = regex('[ \n]{0,3}');
  const rest = sequence([freeText([close]), literal(close), space]);
  if (stage === 'inside') return rest;
  const thought = mayOpen ? sequence([space, literal(open), rest]) : IMPOSSIBLE;
  return choice([thought, stage === 'before' ? literal(direct) : EMPTY]);
}

function contentOf(answer: Expression | undefined, { tools }: RequestPrompt): Expression {
  if (!tools?.callable.length) return answer ?? IMPOSSIBLE;
  const { syntax, callable, required, parallel } = tools;
  const calls = callGrammar(syntax, callable, parallel);
  const herald = syntax.heralded ? optional(symbol([[SILENT, SILENT]])) : EMPTY;
  const onlyCalls = sequence([herald, regex('[ \n]?'), calls]);
  if (required) return onlyCalls;
  if (answer) return choice([sequence([literal(syntax.fences?.[0] ?? ''), answer]), onlyCalls]);
  return sequence([freeText(callable.flatMap(({ name }) => syntax.openers(name))), optional(calls)]);
}

/** One call of any of the tools, with arguments that fit its schema; or with `parallel`, one or more. */
function callGrammar(syntax: CallSyntax, tools: readonly CallableTool[], parallel: boolean): Expression {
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
