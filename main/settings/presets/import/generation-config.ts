import type { OwnSettings } from '../../../../contract/presets.ts';
import { Draft, type Foreign } from './draft.ts';
import { Fields } from './fields.ts';
import { withEveryStage } from './order.ts';

/** Ways of decoding that transformers has, and so the apps that are built on it. */
export const TRANSFORMERS_ONLY: Foreign = {
  epsilon_cutoff: [0],
  eta_cutoff: [0],
  no_repeat_ngram_size: [0],
  encoder_no_repeat_ngram_size: [0],
  encoder_repetition_penalty: [1],
  penalty_alpha: [0],
  guidance_scale: [1],
  num_beams: [1],
  num_beam_groups: [1],
  diversity_penalty: [0],
  num_return_sequences: [1],
  length_penalty: [1],
  early_stopping: [false],
  min_length: [0],
  min_new_tokens: [0],
};

/** The model's own file holds its special tokens, and the rest do not change a reply. */
const BOOKKEEPING: Foreign = {
  transformers_version: 'any',
  _from_model_config: 'any',
  _commit_hash: 'any',
  bos_token_id: 'any',
  eos_token_id: 'any',
  pad_token_id: 'any',
  use_cache: 'any',
  cache_implementation: 'any',
  output_attentions: 'any',
  output_hidden_states: 'any',
  output_scores: 'any',
  return_dict_in_generate: 'any',
};

/** Keys that TextGen, whose names are otherwise the same, never writes. */
export const GENERATION_CONFIG_KEYS = [
  ...Object.keys(BOOKKEEPING),
  'max_length',
  'stop_strings',
  'suppress_tokens',
];

export function fromGenerationConfig(fields: Fields): Draft {
  const draft = new Draft({
    temperature: 1,
    top_k: 50,
    top_p: 1,
    min_p: 0,
    repeat_penalty: 1,
    repeat_last_n: -1,
    samplers: withEveryStage(['penalties', 'temperature', 'top_k', 'top_p', 'min_p', 'typical_p']),
  });
  copySampling(draft, fields);
  if (!fields.flag('do_sample')) {
    if (fields.has('temperature', 'top_k', 'top_p', 'min_p', 'typical_p')) {
      draft.warnings.push(
        'The temperature was set to 0: unless do_sample is true, transformers always takes the likeliest token.',
      );
    }
    draft.set('temperature', 0);
  }
  draft.copy(fields, [], { max_new_tokens: 'max_tokens' });
  const total = fields.number('max_length');
  if (total !== undefined && draft.settings.max_tokens === undefined) {
    draft.leaveOut('max_length', total, 'it counts the prompt too. Set a reply length in its place');
  }
  draft.set('stop', fields.texts('stop_strings'), 'stop_strings');
  for (const token of fields.list('suppress_tokens') ?? []) draft.bias(token, '-inf', 'suppress_tokens');
  draft.finish(fields, { ...TRANSFORMERS_ONLY, ...BOOKKEEPING });
  return draft;
}

/** Beside a model, the file is advice: only the sampling that it states is taken, and none of transformers' defaults. */
export function recommendedIn(config: unknown): OwnSettings {
  const fields = Fields.of('The file', config);
  const draft = new Draft();
  copySampling(draft, fields);
  if (fields.flag('do_sample') === false) draft.set('temperature', 0);
  return { settings: draft.settings, warnings: draft.warnings };
}

function copySampling(draft: Draft, fields: Fields): void {
  draft.copy(
    fields,
    ['temperature', 'top_p', 'min_p', 'typical_p', 'presence_penalty', 'frequency_penalty'],
    {
      repetition_penalty: 'repeat_penalty',
    },
  );
  draft.copyPositive(fields, 'top_k', 'top_k', 0);
  // Null turns it off, where a missing key means 50.
  if (fields.has('top_k') && fields.take('top_k') === undefined) draft.set('top_k', 0);
}
