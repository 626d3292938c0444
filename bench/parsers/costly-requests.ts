// Requests that are past a limit, and others that are just within one.

export interface CostlyRequest {
  name: string;
  route?: string;
  body: () => object;
  /** When its client gives up. */
  patienceMs?: number;
}

/** ChatML, but for a loop of ten billion turns that one word sets off. */
export const TEMPLATE =
  "{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}" +
  "{% if message.content == 'Loop' %}{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}{% endif %}" +
  "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

const COUNT = '/v1/messages/count_tokens';

const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));
const prose = (characters: number): string => ''.padEnd(characters, 'Each coat is sanded before the next. ');
/** Six letters, of which the first ends a great many tokens. */
const word = (index: number): string =>
  'est'.charAt(index % 3) +
  times(5, (place) => String.fromCharCode(97 + (Math.floor(index / 7 ** place) % 26))).join('');

function chat(content: string, fields: object = {}): object {
  return { model: 'model', messages: [{ role: 'user', content }], max_tokens: 1, ...fields };
}

function withBreakers(count: number): object {
  return chat('Hi', { dry_multiplier: 0.8, dry_sequence_breakers: times(count, word) });
}

function withPatterns(count: number): object {
  const properties = Object.fromEntries(
    times(
      count,
      (index) => [`p${index}`, { type: 'string', pattern: `^${word(index)}(a|b)*a(a|b){11}$` }] as const,
    ),
  );
  const schema = { type: 'object', properties, required: Object.keys(properties) };
  return chat('Hi', { response_format: { type: 'json_schema', json_schema: { name: 'patterns', schema } } });
}

export const ORDINARY: CostlyRequest = { name: 'an ordinary request', body: () => chat('Hi') };

export const COSTLY_REQUESTS: CostlyRequest[] = [
  { name: '40,000 letters with no space', route: COUNT, body: () => chat('a'.repeat(40_000)) },
  { name: '1,000 DRY breakers', body: () => withBreakers(1000) },
  { name: '64 DRY breakers', body: () => withBreakers(64) },
  { name: 'a prompt of 10 MB', body: () => chat(prose(10e6)) },
  { name: 'counting 10 MB', route: COUNT, body: () => chat(prose(10e6)) },
  { name: '0.5 MB with n: 32', body: () => chat(prose(0.5e6), { n: 32 }) },
  { name: '200 intricate patterns', body: () => withPatterns(200) },
  { name: 'a template that loops', body: () => chat('Loop') },
  {
    name: '100,000 bad logit_bias values',
    body: () =>
      chat('Hi', { logit_bias: Object.fromEntries(times(100_000, (token) => [token, 'much'] as const)) }),
  },
  {
    name: 'a bias on 40,000 tokens',
    body: () =>
      chat('Hi', { logit_bias: Object.fromEntries(times(40_000, (token) => [token, -1] as const)) }),
  },
  { name: 'a remote engine that hangs', body: () => chat('Hi', { model: 'model@silent' }), patienceMs: 3000 },
];
