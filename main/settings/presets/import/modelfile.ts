import { Draft, type Foreign } from './draft.ts';
import { Fields } from './fields.ts';
import { copyGpuLayers } from './lm-studio-legacy.ts';
import { parseModelfile, type Instruction } from './modelfile-syntax.ts';
import { shown, shownKey, squeeze } from './values.ts';

const FOREIGN: Foreign = {
  tfs_z: [1],
  num_keep: [4],
  penalize_newline: [true],
  draft_num_predict: [],
  main_gpu: [0],
  use_mmap: [true],
};

const OWN_TEMPLATE = 'Gesso uses the model’s own chat template';
const LEFT_OUT: Partial<Record<string, string>> = {
  TEMPLATE: OWN_TEMPLATE,
  RENDERER: OWN_TEMPLATE,
  PARSER: OWN_TEMPLATE,
  MESSAGE: 'a preset holds no example messages',
  DRAFT: 'choose a draft model from Gesso’s library',
};

export function fromModelfile(text: string): Draft {
  const draft = new Draft({
    temperature: 0.8,
    top_k: 40,
    top_p: 0.9,
    min_p: 0,
    repeat_penalty: 1,
    repeat_last_n: 64,
  });
  const instructions = parseModelfile(text);
  const last = (wanted: string): string | undefined =>
    instructions.findLast(({ name }) => name === wanted)?.value;
  draft.systemPrompt = last('SYSTEM')?.trim() ?? '';
  const model = last('FROM');
  if (model) draft.description = `Written for ${shown(model.split(/[/\\]/).at(-1))}.`;
  const adapters = instructions.filter(({ name }) => name === 'ADAPTER');
  if (adapters.length > 0) draft.adapters = adapters.map(({ value }) => value);
  for (const { name } of instructions) {
    const reason = LEFT_OUT[name];
    if (reason) draft.warnings.push(`${name} was left out: ${reason}.`);
  }

  const parameters = instructions.filter(({ name }) => name === 'PARAMETER');
  const isStop = ({ key }: Instruction): boolean => squeeze(key) === 'stop';
  const stops = parameters
    .filter(isStop)
    .map(({ value }) => value)
    .filter(Boolean);
  if (stops.length > 0) draft.set('stop', stops);
  const fields = lastOfEach(
    draft,
    parameters.filter((parameter) => !isStop(parameter)),
  );
  copyParameters(draft, fields);
  return draft;
}

/** Every `PARAMETER` but `stop`. */
export function copyParameters(draft: Draft, fields: Fields): void {
  draft.copy(fields, [
    'temperature',
    'top_p',
    'min_p',
    'typical_p',
    'seed',
    'mirostat',
    'mirostat_tau',
    'mirostat_eta',
  ]);
  draft.copy(fields, ['repeat_penalty', 'repeat_last_n', 'presence_penalty', 'frequency_penalty']);
  draft.copyPositive(fields, 'top_k', 'top_k', 0);
  draft.copyPositive(fields, 'num_predict', 'max_tokens', -1);
  draft.copyLoad(fields, 'num_ctx', 'contextLength');
  draft.copyLoad(fields, 'num_thread', 'threads');
  draft.copyLoad(fields, 'num_batch', 'batchSize', 512);
  copyGpuLayers(draft, fields, 'num_gpu');
  draft.finish(fields, FOREIGN);
}

function lastOfEach(draft: Draft, parameters: Instruction[]): Fields {
  const entries = new Map<string, [key: string, value: string]>();
  for (const { key, value } of parameters) {
    const [, earlier = value] = entries.get(squeeze(key)) ?? [];
    if (earlier !== value)
      draft.warnings.push(
        `${shownKey(key)} is set more than once. As in Ollama, ${shown(value)} replaces ${shown(earlier)}.`,
      );
    entries.set(squeeze(key), [key, value]);
  }
  return new Fields(entries.values());
}
