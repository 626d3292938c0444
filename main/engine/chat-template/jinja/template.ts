// @huggingface/jinja parses a template. Its interpreter is not used: it prints values and compares them as JavaScript
// does, has no limits, and cannot say which characters of its output came from a message.
import * as library from '@huggingface/jinja';
import { spend, spendOnText, withinBudget } from './budget.ts';
import { builtin, FILTERS, GLOBALS, OPERATORS, TESTS } from './builtins.ts';
import { MarkedText } from './marked-text.ts';
import { attributeOf, itemOf, sliceOf } from './members.ts';
import {
  entriesOf,
  fromData,
  isTrue,
  itemsOf,
  keyOf,
  Namespace,
  Numeral,
  textOf,
  wrongType,
  type Callable,
  type Dict,
  type Value,
} from './values.ts';

/** A template may take more steps for more input. Some look through all the messages for each one. */
const STEPS = { base: 1_000_000, perValue: 1000, perCharacter: 4, perPairInList: 25 };

/** The library's syntax tree, whose types it does not export. */
type Node =
  | Identifier
  | Call
  | Loop
  | { type: 'StringLiteral'; value: string; text?: MarkedText }
  | { type: 'IntegerLiteral' | 'FloatLiteral'; value: number }
  | { type: 'ArrayLiteral' | 'TupleLiteral'; value: Node[] }
  | { type: 'ObjectLiteral'; value: Map<Node, Node> }
  | { type: 'MemberExpression'; object: Node; property: Node; computed: boolean }
  | { type: 'SliceExpression'; start?: Node; stop?: Node; step?: Node }
  | { type: 'UnaryExpression'; operator: { value: string }; argument: Node }
  | { type: 'BinaryExpression'; operator: { value: string }; left: Node; right: Node }
  | { type: 'FilterExpression'; operand: Node; filter: Identifier | Call }
  | { type: 'TestExpression'; operand: Node; negate: boolean; test: Identifier }
  | { type: 'SelectExpression'; lhs: Node; test: Node }
  | { type: 'Ternary'; condition: Node; trueExpr: Node; falseExpr: Node }
  | { type: 'KeywordArgumentExpression'; key: Identifier; value: Node }
  | { type: 'SpreadExpression' | 'KeywordSpreadExpression'; argument: Node }
  | { type: 'If'; test: Node; body: Node[]; alternate: Node[] }
  | { type: 'Set'; assignee: Node; value: Node | null; body: Node[] }
  | { type: 'Macro'; name: Identifier; args: Node[]; body: Node[] }
  | { type: 'CallStatement'; call: Call; callerArgs: Node[] | null; body: Node[] }
  | { type: 'FilterStatement'; filter: Identifier | Call; body: Node[] }
  | { type: 'Break' | 'Continue' | 'Comment' };
interface Identifier {
  type: 'Identifier';
  value: string;
}
interface Call {
  type: 'CallExpression';
  callee: Node;
  args: Node[];
}
interface Loop {
  type: 'For';
  loopvar: Node;
  iterable: Node;
  body: Node[];
  defaultBlock: Node[];
}

interface Scope {
  names: Dict;
  outer?: Scope;
}
interface Output {
  text: MarkedText;
}
type Jump = 'Break' | 'Continue' | undefined;

const GLOBAL_SCOPE: Scope = { names: new Map(Object.entries(GLOBALS)) };

/** The library's declarations for these two do not resolve under Node's rules. */
const { parse, tokenize } = library as unknown as {
  tokenize: (source: string, options: object) => Token[];
  parse: (tokens: Token[]) => { body: Node[] };
};
type Token = Record<'type' | 'value', string>;

function parseJinja(source: string): Node[] {
  // The lexer would delete `generation` tags, and let the next tag strip the white space before them.
  const text = source
    .replace(/\r\n?/g, '\n')
    .replace(/(?<=\{%-?\s*)(end)?generation(?=\s*-?%\})/g, (_, end) => (end ? 'endif' : 'if true'));
  const tokens = tokenize(text, { lstrip_blocks: true, trim_blocks: true });
  const isWord = (at: number, words: RegExp): boolean =>
    tokens[at]?.type === 'Identifier' && words.test(tokens[at].value);
  // The parser has no tests with arguments, but `is sameas true` means the same as `is true`.
  const kept = tokens.filter((_, at) => !(isWord(at, /^sameas$/) && isWord(at + 1, /^(true|false|none)$/)));
  return parse(kept).body;
}

/** Renders as Python's Jinja2 does when transformers has set it up. Throws a `RunawayError` past its budget. */
export function compileJinja(source: string): (variables: Record<string, unknown>) => MarkedText {
  const body = parseJinja(source);
  return (variables) => {
    const data = fromData(variables);
    const names = new Map(entriesOf(data).map(([name, value]) => [keyOf(name), value]));
    return withinBudget(STEPS.base + stepsFor(data), () => {
      const text = capture(body, { names, outer: GLOBAL_SCOPE });
      spendOnText(text.length);
      return text;
    });
  };
}

function stepsFor(value: Value): number {
  let steps = STEPS.perValue;
  if (value instanceof MarkedText) steps += STEPS.perCharacter * value.length;
  if (Array.isArray(value)) steps += STEPS.perPairInList * value.length ** 2;
  if (Array.isArray(value) || value instanceof Map)
    for (const member of value.values()) steps += stepsFor(member);
  return steps;
}

function within(outer: Scope): Scope {
  return { names: new Map(), outer };
}

function capture(body: Node[], scope: Scope): MarkedText {
  const output = { text: MarkedText.EMPTY };
  run(body, scope, output);
  return output.text;
}

function run(body: Node[], scope: Scope, output: Output): Jump {
  for (const node of body) {
    const jump = execute(node, scope, output);
    if (jump) return jump;
  }
  return undefined;
}

function execute(node: Node, scope: Scope, output: Output): Jump {
  spend(1);
  switch (node.type) {
    case 'If':
      return run(isTrue(evaluate(node.test, scope)) ? node.body : node.alternate, scope, output);
    case 'For':
      return loop(node, scope, output);
    case 'Break':
    case 'Continue':
      return node.type;
    case 'Set':
      assign(
        node.assignee,
        node.value ? evaluate(node.value, scope) : capture(node.body, within(scope)),
        scope,
      );
      break;
    case 'Macro':
      scope.names.set(node.name.value, macro(node.args, node.body, scope));
      break;
    case 'Comment':
      break;
    default:
      output.text = output.text.concat(textOf(evaluate(node, scope)));
  }
  return undefined;
}

function loop({ loopvar, iterable, body, defaultBlock }: Loop, scope: Scope, output: Output): Jump {
  const scopeOf = (item: Value): Scope => {
    const inner = within(scope);
    assign(loopvar, item, inner);
    return inner;
  };
  const items =
    iterable.type === 'SelectExpression'
      ? itemsOf(evaluate(iterable.lhs, scope)).filter((item) =>
          isTrue(evaluate(iterable.test, scopeOf(item))),
        )
      : itemsOf(evaluate(iterable, scope));
  const { length } = items;
  for (let index = 0; index < length; index++) {
    const inner = scopeOf(items[index]);
    const place = new Namespace({
      index: index + 1,
      index0: index,
      revindex: length - index,
      revindex0: length - index - 1,
      first: index === 0,
      last: index === length - 1,
      length,
      previtem: index > 0 ? items[index - 1] : undefined,
      nextitem: items[index + 1],
    });
    inner.names.set('loop', place);
    if (run(body, inner, output) === 'Break') break;
  }
  return length === 0 ? run(defaultBlock, within(scope), output) : undefined;
}

function assign(target: Node, value: Value, scope: Scope): void {
  spend(2);
  if (target.type === 'Identifier') scope.names.set(target.value, value);
  else if (target.type === 'TupleLiteral') {
    const items = itemsOf(value);
    if (items.length !== target.value.length) throw wrongType(value, `${target.value.length} values`);
    for (const [index, each] of target.value.entries()) assign(each, items[index], scope);
  } else if (target.type === 'MemberExpression') {
    const object = evaluate(target.object, scope);
    if (!(object instanceof Namespace)) throw wrongType(object, 'a namespace');
    object.fields[nameOf(target.property)] = value;
  } else throw new Error('it sets something that is not a name');
}

function nameOf(node: Node): string {
  if (node.type === 'KeywordArgumentExpression') return node.key.value;
  if (node.type === 'CallExpression') return nameOf(node.callee);
  if (node.type === 'Identifier') return node.value;
  throw new Error('a name is missing');
}

function macro(parameters: Node[], body: Node[], scope: Scope): Callable {
  return (positional, named) => {
    spend(parameters.length + named.size);
    const inner = within(scope);
    const unused = new Map(named);
    inner.names.set('caller', named.get('caller'));
    inner.names.set('varargs', positional.slice(parameters.length)).set('kwargs', unused);
    unused.delete('caller');
    for (const [index, parameter] of parameters.entries()) {
      const name = nameOf(parameter);
      let value = index < positional.length ? positional[index] : named.get(name);
      const isGiven = index < positional.length || unused.delete(name);
      if (!isGiven && parameter.type === 'KeywordArgumentExpression')
        value = evaluate(parameter.value, inner);
      inner.names.set(name, value);
    }
    return capture(body, inner);
  };
}

function call(
  callee: Value,
  nodes: Node[],
  scope: Scope,
  first: Value[] = [],
  named: Dict = new Map(),
): Value {
  let positional = first;
  for (const node of nodes) {
    if (node.type === 'KeywordArgumentExpression') named.set(node.key.value, evaluate(node.value, scope));
    else if (node.type === 'KeywordSpreadExpression')
      for (const [key, value] of entriesOf(evaluate(node.argument, scope))) named.set(keyOf(key), value);
    else if (node.type === 'SpreadExpression')
      positional = positional.concat(itemsOf(evaluate(node.argument, scope)));
    else positional.push(evaluate(node, scope));
  }
  if (typeof callee !== 'function') throw wrongType(callee, 'a function');
  return callee(positional, named);
}

function applyFilter(filter: Identifier | Call, value: Value, scope: Scope): Value {
  return call(builtin(FILTERS, nameOf(filter)), 'args' in filter ? filter.args : [], scope, [value]);
}

function evaluate(node: Node | undefined, scope: Scope): Value {
  spend(1);
  switch (node?.type) {
    case 'Identifier': {
      let owner = scope;
      while (owner.outer && !owner.names.has(node.value)) owner = owner.outer;
      return owner.names.get(node.value);
    }
    case 'StringLiteral':
      return (node.text ??= MarkedText.own(node.value));
    case 'MemberExpression': {
      const object = evaluate(node.object, scope);
      const { property } = node;
      if (!node.computed && property.type === 'Identifier') return attributeOf(object, property.value);
      if (property.type !== 'SliceExpression') return itemOf(object, evaluate(property, scope));
      const { start, stop, step } = property;
      return sliceOf(object, evaluate(start, scope), evaluate(stop, scope), evaluate(step, scope));
    }
    case 'BinaryExpression': {
      const operator = node.operator.value;
      const left = evaluate(node.left, scope);
      if (operator === 'and') return isTrue(left) ? evaluate(node.right, scope) : left;
      if (operator === 'or') return isTrue(left) ? left : evaluate(node.right, scope);
      return builtin(OPERATORS, operator)(left, evaluate(node.right, scope));
    }
    case 'UnaryExpression': {
      const value = evaluate(node.argument, scope);
      return node.operator.value === 'not'
        ? !isTrue(value)
        : builtin(OPERATORS, node.operator.value)(0, value);
    }
    case 'TestExpression':
      return builtin(TESTS, node.test.value)(evaluate(node.operand, scope), undefined) !== node.negate;
    case 'FilterExpression':
      return applyFilter(node.filter, evaluate(node.operand, scope), scope);
    case 'CallExpression':
      return call(evaluate(node.callee, scope), node.args, scope);
    case 'IntegerLiteral':
      return node.value;
    case 'FloatLiteral':
      return Numeral.float(node.value);
    case 'ArrayLiteral':
    case 'TupleLiteral':
      return node.value.map((each) => evaluate(each, scope));
    case 'ObjectLiteral':
      return new Map(
        Array.from(node.value, ([key, value]) => [keyOf(evaluate(key, scope)), evaluate(value, scope)]),
      );
    case 'Ternary':
      return evaluate(isTrue(evaluate(node.condition, scope)) ? node.trueExpr : node.falseExpr, scope);
    case 'SelectExpression':
      return isTrue(evaluate(node.test, scope)) ? evaluate(node.lhs, scope) : undefined;
    case 'FilterStatement':
      return applyFilter(node.filter, capture(node.body, within(scope)), scope);
    case 'CallStatement': {
      const caller = macro(node.callerArgs ?? [], node.body, scope);
      return call(
        evaluate(node.call.callee, scope),
        node.call.args,
        scope,
        [],
        new Map([['caller', caller]]),
      );
    }
    default:
      return undefined;
  }
}
