import type { RemoteKind } from '../../../contract/remotes.ts';
import type { Settings, Stage } from '../../../contract/settings.ts';

/** The fields that carry one setting, or undefined if this value cannot be said. */
type Mapping = (settings: Settings, contextLength: number) => object | undefined;

/** How one kind of server spells what OpenAI's API lacks. */
export interface Dialect {
  settings: Partial<Record<keyof Settings, Mapping>>;
  /** For a grammar in GBNF. */
  grammar?: (gbnf: string) => object;
  /** Whether it can carry on with a reply that has been begun. */
  continues: boolean;
  /** Whether a tool's result may hold an image. In OpenAI's own API, only a user's message may. */
  imagesInResults?: true;
  /** The `max_tokens` that lifts a raw completion's limit, which is 16 by default. */
  unlimited?: number | null;
}

function asTheyAre(...names: (keyof Settings)[]): Dialect['settings'] {
  return Object.fromEntries(
    names.map((name) => [name, (settings: Settings) => ({ [name]: settings[name] })]),
  );
}

function biases(spell: (bias: number) => number | false): Mapping {
  return ({ logit_bias }) => {
    const entries = Object.entries(logit_bias).map(
      ([token, bias]) => [token, spell(bias === '-inf' ? -Infinity : bias)] as const,
    );
    return entries.length > 0 ? { logit_bias: Object.fromEntries(entries) } : {};
  };
}

const OPENAI: Dialect['settings'] = {
  ...asTheyAre('frequency_penalty', 'presence_penalty', 'seed'),
  temperature: ({ temperature }) => ({ temperature: Math.max(0, temperature) }),
  // 0 is refused, and the least above it also leaves one token.
  top_p: ({ top_p }) => ({ top_p: Math.max(top_p, 1e-6) }),
  max_tokens: ({ max_tokens }) => (max_tokens < 0 ? {} : { max_tokens }),
  stop: ({ stop }) => (stop.length > 0 ? { stop } : {}),
  logit_bias: biases((bias) => Math.max(-100, Math.min(bias, 100))),
};

/** Templates differ in what they call the switch. */
const thinking: Mapping = ({ thinking }) =>
  thinking === null ? {} : { chat_template_kwargs: { enable_thinking: thinking, thinking } };

/** What vLLM and SGLang share. Values that are off are sent too, or the model's own defaults would apply. */
const PYTHON: Dialect['settings'] = {
  ...OPENAI,
  ...asTheyAre('min_p', 'ignore_eos'),
  top_k: ({ top_k }) => ({ top_k: top_k > 0 ? top_k : -1 }),
  repeat_penalty: ({ repeat_penalty }) => ({ repetition_penalty: repeat_penalty }),
  thinking,
};

const NOT_IN_LLAMA: readonly Stage[] = ['lz', 'top_a', 'smoothing'];

function lookBack(name: 'repeat_last_n' | 'dry_penalty_last_n'): Mapping {
  return (settings, contextLength) => ({ [name]: settings[name] < 0 ? contextLength : settings[name] });
}

const LLAMA: Dialect['settings'] = {
  ...OPENAI,
  ...asTheyAre('top_p', 'min_p', 'typical_p', 'top_n_sigma', 'min_keep', 'repeat_penalty', 'ignore_eos'),
  ...asTheyAre('xtc_probability', 'xtc_threshold', 'dynatemp_range', 'dynatemp_exponent'),
  ...asTheyAre('dry_multiplier', 'dry_base', 'dry_allowed_length'),
  ...asTheyAre('mirostat', 'mirostat_tau', 'mirostat_eta', 'adaptive_target', 'adaptive_decay'),
  top_k: ({ top_k }) => ({ top_k: Math.max(0, top_k) }),
  repeat_last_n: lookBack('repeat_last_n'),
  dry_penalty_last_n: lookBack('dry_penalty_last_n'),
  dry_sequence_breakers: ({ dry_sequence_breakers: breakers }) =>
    breakers.length > 0 && breakers.every((breaker) => typeof breaker === 'string')
      ? { dry_sequence_breakers: breakers }
      : undefined,
  logit_bias: biases((bias) => Number.isFinite(bias) && bias),
  samplers: ({ samplers, adaptive_target }) => {
    const known = samplers.filter((stage) => !NOT_IN_LLAMA.includes(stage));
    const names = known.map((stage) => (stage === 'typical_p' ? 'typ_p' : stage));
    return { samplers: adaptive_target >= 0 ? [...names, 'adaptive_p'] : names };
  },
  reproducible: ({ reproducible }) => ({ cache_prompt: !reproducible }),
  thinking,
  thinking_budget: ({ thinking_budget }) =>
    thinking_budget < 0 ? {} : { thinking_budget_tokens: thinking_budget },
};

export const DIALECTS: Record<RemoteKind, Dialect> = {
  'llama-server': {
    settings: LLAMA,
    grammar: (grammar) => ({ grammar }),
    continues: true,
    imagesInResults: true,
    unlimited: -1,
  },
  vllm: {
    settings: {
      ...PYTHON,
      banned_phrases: ({ banned_phrases }) =>
        banned_phrases.length > 0 ? { bad_words: banned_phrases } : {},
      thinking_budget: ({ thinking_budget }) =>
        thinking_budget < 0 ? {} : { thinking_token_budget: thinking_budget },
    },
    grammar: (grammar) => ({ structured_outputs: { grammar } }),
    continues: true,
    unlimited: null,
  },
  sglang: { settings: PYTHON, grammar: (ebnf) => ({ ebnf }), continues: true },
  generic: { settings: OPENAI, continues: false },
};
