import { formatBytes, formatCompact } from '../../contract/format.ts';
import { originOf, type Model } from '../../contract/models.ts';

const byName = new Intl.Collator('en', { numeric: true }).compare;

export const ORDERS = {
  Name: (one, other) => byName(one.name, other.name),
  Largest: (one, other) => other.bytes - one.bytes,
  Smallest: (one, other) => one.bytes - other.bytes,
  'Most parameters': (one, other) => other.parameters - one.parameters,
  'Longest context': (one, other) => (other.trainedContextLength ?? 0) - (one.trainedContextLength ?? 0),
} satisfies Record<string, (one: Model, other: Model) => number>;

export function factsOf({ bytes, parameters, quantization, architecture, family, embeds }: Model): string[] {
  // The header of a split model that lacks a part has not been read.
  if (parameters === 0) return [formatBytes(bytes)];
  const facts = [formatBytes(bytes), `${formatCompact(parameters)} parameters`, quantization, architecture];
  if (embeds) facts.push('embeds texts, through the API');
  else if (family !== 'autoregressive')
    facts.push(family === 'masked-lm' ? 'fills gaps on the canvas' : 'diffusion');
  return facts;
}

/** What a filter looks in. */
export function searchTextOf(model: Model): string {
  return [
    model.name,
    originOf(model),
    model.source,
    model.quantization,
    model.architecture,
    model.vision ? 'sees images vision' : '',
  ].join(' ');
}

/** Whether each word of the query is somewhere in the text. No character has a meaning of its own. */
export function matches(text: string, query: string): boolean {
  const lower = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}
