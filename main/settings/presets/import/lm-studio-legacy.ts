import { isRecord } from '../../../../contract/is-record.ts';
import type { SettingsPatch } from '../../../../contract/settings.ts';
import { Draft, type Foreign } from './draft.ts';
import { wrongKind, type Fields } from './fields.ts';
import { isEmpty } from './values.ts';

export const LM_STUDIO_DEFAULTS: SettingsPatch = {
  temperature: 0.8,
  top_k: 40,
  top_p: 0.95,
  min_p: 0.05,
  repeat_penalty: 1.1,
};

const TEMPLATE_KEYS = ['pre_prompt_prefix', 'pre_prompt_suffix', 'input_prefix', 'input_suffix'];

const FOREIGN_INFERENCE: Foreign = {
  tfs_z: [1],
  n_keep: [0],
  penalize_nl: [true],
  grammar: [],
  lora_base: [],
  memory_f16: [true],
  multiline_input: 'any',
};

const FOREIGN_LOAD: Foreign = {
  rope_freq_base: [0],
  rope_freq_scale: [0],
  f16_kv: [true],
  use_mmap: [true],
  use_mlock: [false],
  no_kv_offload: [false],
  num_experts_used: [0],
  main_gpu: [0],
  tensor_split: [0],
  seed: [-1],
};

/** LM Studio 0.2. */
export function fromLegacyLmStudio(fields: Fields): Draft {
  const draft = new Draft(LM_STUDIO_DEFAULTS);
  draft.name = fields.text('name');
  copyInference(draft, fields.section('inference_params'));

  const load = fields.section('load_params');
  draft.copyLoad(load, 'n_ctx', 'contextLength');
  draft.copyLoad(load, 'n_batch', 'batchSize', 512);
  copyGpuLayers(draft, load, 'n_gpu_layers');
  draft.setLoad('flashAttention', load.flag('flash_attn'));
  draft.setLoad('cacheTypeK', cacheTypeIn(load, 'cache_type_k'), 'cache_type_k');
  draft.setLoad('cacheTypeV', cacheTypeIn(load, 'cache_type_v'), 'cache_type_v');
  draft.finish(load, FOREIGN_LOAD);
  draft.finish(fields);
  return draft;
}

function copyInference(draft: Draft, fields: Fields): void {
  draft.copy(fields, ['top_p', 'min_p', 'typical_p', 'seed', 'mirostat', 'mirostat_tau', 'mirostat_eta'], {
    temp: 'temperature',
  });
  draft.copy(fields, ['repeat_penalty', 'repeat_last_n', 'frequency_penalty', 'presence_penalty']);
  draft.copyPositive(fields, 'top_k', 'top_k', 0);
  draft.copyPositive(fields, 'n_predict', 'max_tokens', -1);
  draft.copyLoad(fields, 'n_threads', 'threads');
  draft.set('stop', fields.texts('antiprompt'), 'antiprompt');
  draft.set('ignore_eos', fields.flag('ignore_eos'));
  draft.systemPrompt = fields.text('pre_prompt') ?? '';
  const adapter = fields.text('lora_adapter');
  if (adapter) draft.adapters = [adapter];
  copyLogitBias(draft, fields, 'logit_bias');
  const template = TEMPLATE_KEYS.filter((key) => !isEmpty(fields.take(key)));
  if (template.length > 0) {
    draft.warnings.push(
      `The prompt format (${template.join(', ')}) was left out: Gesso uses the model’s own chat template.`,
    );
  }
  draft.finish(fields, FOREIGN_INFERENCE);
}

export function cacheTypeIn(fields: Fields, key: string): string | undefined {
  const type = fields.peek(key) === false ? undefined : fields.text(key)?.trim().toLowerCase();
  fields.take(key);
  return type === '' ? undefined : type;
}

/** Below 0 is all of them, and Gesso offloads as many as fit by itself. */
export function copyGpuLayers(draft: Draft, fields: Fields, key: string): void {
  const layers = fields.number(key) ?? -1;
  if (layers >= 0) draft.setLoad('gpuLayers', layers, key);
}

/** A map from token id to bias, or a list of such pairs. */
export function copyLogitBias(draft: Draft, fields: Fields, key: string): void {
  const value = fields.take(key);
  if (isEmpty(value)) return;
  for (const pair of isRecord(value) ? Object.entries(value) : [value].flat()) {
    if (!Array.isArray(pair)) throw wrongKind(key, value, 'a map of token ids to biases');
    draft.bias(pair[0], pair[1], key);
  }
}
