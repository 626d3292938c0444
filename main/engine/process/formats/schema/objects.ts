import { distinct } from '../grammar/distinct.ts';
import {
  automaton,
  choice,
  EMPTY,
  IMPOSSIBLE,
  repeat,
  rule,
  sequence,
  type AutomatonState,
  type Expression,
} from '../grammar/expression.ts';
import { ANY_TEXT, both, type Language } from '../grammar/language.ts';
import { Keys } from './keys.ts';
import { countsOf, type Branch } from './keywords.ts';
import type { Scope } from './notation.ts';
import { anyLength } from './strings.ts';

/** Members in any order take a state for each set of them. */
const MOST_IN_ANY_ORDER = 6;
const MOST_STATES = 50_000;

interface Member {
  expression: Expression;
  required: boolean;
}

/** `done` says which members are behind: as bits if they come in any order, else as their number. */
interface Progress {
  done: number;
  count: number;
}

/** The members whose keys the model chooses, given the number of those before them. There is at least one. */
type Others = (count: number) => Expression;

export function objectOf(scope: Scope, branch: Branch): Expression {
  const { document, notation, value } = scope;
  const keys = new Keys(document, branch);
  const names = notation.sortsKeys ? keys.named.toSorted(new Intl.Collator('en').compare) : keys.named;
  const members = names.map((name) => ({
    expression: rule(() =>
      notation.member(
        notation.key.known(name),
        value([...keys.schemasOf(name), ...(notation.limits?.(document, name) ?? [])]),
      ),
    ),
    required: keys.required.has(name),
  }));
  const states = statesOf(scope, members, othersOf(scope, branch, keys), countsOf(branch, 'Properties'));
  return sequence([notation.object.open, automaton(states), notation.object.close]);
}

function othersOf({ document, notation, value, attempt }: Scope, branch: Branch, keys: Keys): Others {
  const { comma } = notation.object;
  const { min, max } = countsOf(branch, 'Properties');
  const kinds = keys.others();
  const memberAmong = (group: Language): Expression =>
    rule(() =>
      choice(
        kinds.map(({ language, schemas }) => {
          const key = attempt(() => notation.key.any(anyLength(both([language, group]))));
          if (!key) document.report(branch, ['propertyNames', 'patternProperties', 'additionalProperties']);
          return key
            ? notation.member(key, value([...schemas, ...(notation.limits?.(document) ?? [])]))
            : IMPOSSIBLE;
        }),
      ),
    );
  const other = memberAmong(ANY_TEXT);
  let groups: Expression[] | undefined;
  const known = new Map<number, Expression>();
  const after = (count: number): Expression => {
    const needed = Math.max(min - count, 1);
    const more = (written: number): Expression =>
      repeat(sequence([comma, other]), needed - written, max - count - written);
    if (needed === 1 || kinds.length === 0) return sequence([other, more(1)]);
    // A grammar cannot remember a key, but keys from different groups are sure to differ.
    groups ??= keys.groups().map(memberAmong);
    const different = distinct(groups, { comma, min: needed, max: needed, repeats: max === Infinity });
    if (different) return sequence([different, more(needed)]);
    document.report(branch, ['minProperties']);
    return sequence([other, more(1)]);
  };
  return (count) => {
    const others = known.get(count) ?? (count < max ? rule(() => after(count)) : IMPOSSIBLE);
    known.set(count, others);
    return others;
  };
}

/** The named members, and then the others. State 1 is the end. */
function statesOf(
  { document, notation, anyOrder }: Scope,
  members: Member[],
  others: Others,
  { min, max }: { min: number; max: number },
): AutomatonState<Expression>[] {
  const { comma } = notation.object;
  const shuffled = anyOrder && members.length <= MOST_IN_ANY_ORDER;
  // Past this, the count changes nothing. The first member always does: it has no comma.
  const counted = max === Infinity ? Math.max(min, 1) : max;
  const states: AutomatonState<Expression>[] = [
    { accepts: false, edges: [{ label: EMPTY, to: 2 }] },
    { accepts: true, edges: [] },
  ];
  const numbers = new Map<string, number>();
  const pending: Progress[] = [];
  const numberOf = (done: number, count: number): number => {
    const key = `${done} ${count}`;
    const number = numbers.get(key) ?? pending.push({ done, count }) + 1;
    numbers.set(key, number);
    if (number > MOST_STATES) document.fail('counts the properties of an object that has too many');
    return number;
  };

  numberOf(0, 0);
  for (const { done, count } of pending) {
    const edges: AutomatonState<Expression>['edges'] = [];
    const before = count > 0 ? comma : EMPTY;
    const write = ({ expression }: Member, next: number): void => {
      if (count >= max) return;
      edges.push({ label: sequence([before, expression]), to: numberOf(next, Math.min(count + 1, counted)) });
    };
    let isComplete = true;
    if (shuffled) {
      members.forEach((member, index) => {
        if (done & (1 << index)) return;
        write(member, done | (1 << index));
        isComplete &&= !member.required;
      });
    } else if (members[done]) {
      write(members[done], done + 1);
      if (!members[done].required) edges.push({ label: EMPTY, to: numberOf(done + 1, count) });
      isComplete = false;
    }
    if (isComplete) edges.push({ label: sequence([before, others(count)]), to: 1 });
    states.push({ accepts: isComplete && count >= min, edges });
  }
  return states;
}
