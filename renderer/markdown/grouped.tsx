import { memo, type ReactNode } from 'react';

const GROUPS_PER_SECTION = 6;

interface Props<T> {
  items: T[];
  /** How many items make a group. */
  size: number;
  /** Must be the same function each time. */
  render: (group: T[]) => ReactNode;
  /** The element that gathers a few groups into one more `.skippable` box. */
  section?: 'div' | 'span';
}

function Part<T>({ section: Section, ...props }: Props<T>): ReactNode {
  if (!Section) return props.render(props.items);
  return (
    <Section className="skippable block">
      <Grouped {...props} />
    </Section>
  );
}

function isSame<T>(a: Props<T>, b: Props<T>): boolean {
  return (
    a.render === b.render &&
    a.items.length === b.items.length &&
    a.items.every((item, index) => item === b.items[index])
  );
}

// `memo` forgets a component's type parameter.
const MemoizedPart = memo(Part, isSame) as typeof Part;

/**
 * A list that grows at its end. A change there makes React visit one group, not every item before it, and a
 * group drawn as a `.skippable` box is passed over by the browser too.
 */
export function Grouped<T>({ items, ...props }: Props<T>): ReactNode {
  const length = props.size * (props.section ? GROUPS_PER_SECTION : 1);
  return Array.from({ length: Math.ceil(items.length / length) }, (_, index) => {
    const start = index * length;
    return <MemoizedPart key={index} items={items.slice(start, start + length)} {...props} />;
  });
}
