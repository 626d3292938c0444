const TOPICS = [
  'a lighthouse',
  'bread',
  'volcanoes',
  'chess',
  'bicycles',
  'the moon',
  'honey bees',
  'jazz',
  'rivers',
  'glass',
  'old maps',
];
const OPENINGS = [
  'Tell me a story about',
  'What should a child know about',
  'Write a letter to a friend on',
  'Explain the history of',
  'Share some thoughts on',
  'Describe a day spent with',
  'Give me advice concerning',
];

/** Questions for open chat. Each begins with its number, so that no server has read it before. */
export function question(index: number): string {
  return `${index}. ${OPENINGS[index % OPENINGS.length]} ${TOPICS[index % TOPICS.length]}, in plain words and at some length.`;
}

const CODE = `def summarize_orders(orders, tax_rate):
    total = 0
    shipped = []
    for order in orders:
        if order.status == "cancelled":
            continue
        price = order.quantity * order.unit_price
        if order.coupon is not None:
            price -= order.coupon.amount
        total += price * (1 + tax_rate)
        if order.shipped_at:
            shipped.append(order.identifier)
    average = total / max(len(orders), 1)
    print("Processed", len(orders), "orders for", round(total, 2))
    return {"total": total, "average": average, "shipped": shipped}`;

export const EDIT = `\`\`\`python\n${CODE}\n\`\`\`\n\nRewrite this function with its name changed to \`report_orders\`.`;

/** A message of a long chat. */
export function remark(index: number): string {
  return Array.from({ length: 4 }, (_, sentence) => question(4 * index + sentence)).join(' ');
}

/** Every model of the benchmark has ordinary tokens with these ids. */
const [FIRST_ID, IDS] = [1000, 16_381];
let drawn = 0;

/** Ids for a prompt of an exact length. None is repeated before all have been used, so no cache holds them. */
export function freshTokens(count: number): number[] {
  return Array.from({ length: count }, () => FIRST_ID + ((7919 * drawn++) % IDS));
}
