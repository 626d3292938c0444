import { isRecord } from '../../../../contract/is-record.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../../../contract/settings.ts';
import { Draft, type Foreign } from './draft.ts';
import { Fields, wrongKind } from './fields.ts';
import { cacheTypeIn, copyLogitBias, LM_STUDIO_DEFAULTS } from './lm-studio-legacy.ts';
import { asNumber, isEmpty, squeeze } from './values.ts';

/** The settings that have a checkbox, each with the value that turns it off in Gesso. */
const CHECKED: Record<string, [name: keyof Settings, off: number]> = {
  topPSampling: ['top_p', 1],
  minPSampling: ['min_p', 0],
  repeatPenalty: ['repeat_penalty', 1],
  maxPredictedTokens: ['max_tokens', -1],
  seed: ['seed', -1],
  logProbs: ['top_logprobs', 0],
  'reasoning.budgetTokens': ['thinking_budget', -1],
  'llama.presencePenalty': ['presence_penalty', 0],
  'llama.frequencyPenalty': ['frequency_penalty', 0],
  'llama.xtcProbability': ['xtc_probability', 0],
  'llama.xtcThreshold': ['xtc_threshold', 0.1],
  'llama.locallyTypicalSampling': ['typical_p', 1],
};

const CACHE_TYPES = [
  ['cacheTypeK', 'load.llama.kCacheQuantizationType'],
  ['cacheTypeV', 'load.llama.vCacheQuantizationType'],
] as const;

const FOREIGN: Foreign = {
  'llama.tailFreeSampling': [1],
  // Gesso drops the oldest turns, and keeps the system prompt.
  contextOverflowPolicy: ['rollingWindow'],
  'reasoning.parsing': [],
};

/** LM Studio 0.3 and later: a preset, or the `config` of a model.yaml. */
export function fromLmStudio(file: Fields, defaults = LM_STUDIO_DEFAULTS): Draft {
  const draft = new Draft(defaults);
  draft.name = file.text('name') ?? file.text('model');
  const config = file.has('config') ? file.section('config') : file;
  const entries = [...entriesOf(config.section('operation')), ...entriesOf(config.section('load'))];
  const fields = new Fields(entries.flatMap(unboxed));

  for (const [key, [name, off]] of Object.entries(CHECKED)) {
    const isOff = entries.some(([other, value]) => squeeze(other) === squeeze(key) && isUnchecked(value));
    if (isOff) fields.take(key);
    draft.set(name, isOff ? off : fields.number(key), key);
  }
  draft.copy(fields, ['temperature']);
  draft.copyPositive(fields, 'topKSampling', 'top_k', 0);
  draft.set('stop', fields.texts('stopStrings'), 'stopStrings');
  draft.set('thinking', fields.flag('reasoning.enableThinking'));
  draft.systemPrompt = fields.text('systemPrompt') ?? '';
  copyLogitBias(draft, fields, 'llama.logitBias');
  const mirostat = fields.section('llama.mirostatSampling');
  draft.copy(mirostat, [], {
    version: 'mirostat',
    learningRate: 'mirostat_eta',
    targetEntropy: 'mirostat_tau',
  });
  draft.finish(mirostat);
  const format = fields.section('structured').text('type') ?? 'none';
  if (squeeze(format) !== 'none')
    draft.leaveOut('structured', format, 'a format belongs to an API request, and not to a preset');
  if (!isEmpty(fields.take('promptTemplate'))) {
    draft.warnings.push('promptTemplate was left out: Gesso uses the model’s own chat template.');
  }
  copyLoad(draft, fields);
  draft.finish(fields, FOREIGN);
  for (const [key, value] of file.rest()) {
    if (isSetting(key))
      draft.leaveOut(key, value, 'LM Studio reads a setting only among the fields of operation or load');
  }
  return draft;
}

/** Its files hold much else at their top, such as dates and authors, which changes no reply. */
function isSetting(key: string): boolean {
  const names = [...Object.keys(DEFAULT_SETTINGS), ...Object.keys(CHECKED), 'systemPrompt'];
  return /^llm\./i.test(key) || names.some((name) => squeeze(name) === squeeze(key));
}

function copyLoad(draft: Draft, fields: Fields): void {
  draft.copyLoad(fields, 'load.contextLength', 'contextLength');
  draft.copyLoad(fields, 'load.llama.cpuThreadPoolSize', 'threads');
  draft.copyLoad(fields, 'llama.cpuThreads', 'threads');
  draft.copyLoad(fields, 'load.numParallelSessions', 'parallel');
  draft.copyLoad(fields, 'load.llama.evalBatchSize', 'batchSize', 512);
  draft.setLoad('flashAttention', fields.flag('load.llama.flashAttention'));
  for (const [name, key] of CACHE_TYPES) draft.setLoad(name, cacheTypeIn(fields, key), key);
  const key = 'load.llama.acceleration.offloadRatio';
  const ratio = fields.take(key) ?? 'max';
  if (ratio === 'off' || asNumber(ratio) === 0) draft.setLoad('gpuLayers', 0);
  else if (ratio !== 'max' && asNumber(ratio) !== 1)
    draft.leaveOut(key, ratio, 'Gesso counts GPU layers, and not a share of them');
}

/** The keys lose their common start. Those for loading keep `load.`, since some have a twin. */
function entriesOf(section: Fields): [key: string, value: unknown][] {
  return (section.list('fields') ?? []).map((item) => {
    const field = Fields.of('An entry of fields', item);
    const key = field.text('key');
    if (!key) throw wrongKind('fields', item, 'a list whose entries have a key and a value');
    return [key.trim().replace(/^llm\.(prediction\.)?/i, ''), field.take('value')];
  });
}

/** An unchecked box is off whatever value it holds. Files written by a program have `false` in its place. */
function isUnchecked(value: unknown): boolean {
  return value === false || (isRecord(value) && Fields.of('value', value).flag('checked') === false);
}

/** The value inside a checked box, and nothing for an unchecked one. */
function unboxed([key, value]: [string, unknown]): [string, unknown][] {
  const box = isRecord(value) ? Fields.of(key, value) : undefined;
  if (!box?.has('checked')) return [[key, value]];
  return isUnchecked(value) ? [] : [[key, box.take('value')]];
}
