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
