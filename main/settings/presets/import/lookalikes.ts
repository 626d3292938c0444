import type { Fields } from './fields.ts';

const BY_HAND = 'Copy the values that you want into a new preset.';

/** Files that share some keys with a format that Gesso reads, but mean other things by them. */
const LOOKALIKES: [matches: (fields: Fields) => boolean, reason: string][] = [
  [
    (fields) => fields.has('gaslight', 'ultimeJailbreak'),
    `It is a preset of Agnaistic’s, which Gesso does not read. ${BY_HAND}`,
  ],
  [
    (fields) => fields.has('rep_pen') && fields.has('temperature', 'max_context_length'),
    `It holds settings for KoboldCpp’s API, which Gesso does not read. ${BY_HAND}`,
  ],
  [
    (fields) =>
      fields.has('presetVersion', 'phrase_rep_pen', 'tail_free_sampling', 'math1_temp') ||
      fields.has('repetition_penalty_frequency', 'repetition_penalty_presence', 'repetition_penalty_slope'),
    'It is a preset for NovelAI’s models. Its penalties are on a scale of their own, and would garble another model.',
  ],
  [
    (fields) => fields.has('formatingOrder', 'PresensePenalty'),
    `It is a preset of RisuAI’s, which Gesso does not read. ${BY_HAND}`,
  ],
  [
    (fields) => fields.has('parameters') && fields.has('engine', 'sources'),
    `It is a model.json of Jan’s, which Gesso does not read. ${BY_HAND}`,
  ],
  [
    (fields) => fields.has('input_sequence', 'story_string'),
    'It is one of SillyTavern’s prompt templates. Gesso uses the model’s own, and needs none.',
  ],
  [
    (fields) => fields.has('chat_completion_source', 'prompt_order', 'openai_max_tokens'),
    'It is one of SillyTavern’s chat completion presets. Gesso reads its text completion presets.',
  ],
  [
    (fields) => fields.has('architectures', 'hidden_size'),
    'It is a model’s config.json. Its sampling settings are in generation_config.json.',
  ],
  [
    (fields) =>
      !isTransformers(fields) &&
      fields.has('repeat_penalty', 'repeat_last_n', 'n_predict', 'num_predict', 'num_ctx'),
    'It holds options for the API of llama.cpp or Ollama. Write them as PARAMETER lines of a Modelfile, and import that.',
  ],
  [
    (fields) => !isTransformers(fields) && fields.has('max_tokens', 'max_completion_tokens', 'messages'),
    `It is a request for an API such as OpenAI’s, and no preset. ${BY_HAND}`,
  ],
];

/** Throws, naming the app, for a file that would otherwise be taken for another app's. */
export function refuseLookalike(fields: Fields): void {
  // SillyTavern's presets gather the keys of every back end that they have been used with.
  if (fields.has('temp') && fields.has('rep_pen')) return;
  const reason = LOOKALIKES.find(([matches]) => matches(fields))?.[1];
  if (reason) throw new Error(reason);
}

function isTransformers(fields: Fields): boolean {
  return fields.has('do_sample', 'transformers_version', 'eos_token_id', 'sampler_priority');
}
