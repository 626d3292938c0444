import type { Outcome } from '../../contract/activity.ts';
import type { Settings } from '../../contract/settings.ts';
import { breakerOf, spellBreakers } from './breakers.ts';
import { samplerEnvironment } from './environment.ts';
import { planStages } from './stages.ts';
import type { Breaker, SamplerBackend, SamplerConfig, SamplerVocabulary } from './types.ts';

/** Resolves a request's settings against a model. GESSO_SAMPLER, when set, wins over `backend`. */
export function prepareSampler(
  settings: Settings,
  vocabulary: SamplerVocabulary,
  backend: SamplerBackend = 'auto',
): { config: SamplerConfig; outcomes: Outcome[] } {
  const environment = samplerEnvironment();
  const { stages, outcomes } = planStages(settings);
  const biases = biasesOf(settings, vocabulary);
  const config: SamplerConfig = {
    settings: settings.mirostat ? { ...settings, dynatemp_range: 0 } : settings,
    vocabularySize: vocabulary.size,
    stages: biases.length > 0 ? ['logit_bias', ...stages] : stages,
    biases,
    breakers: stages.includes('dry') ? breakersOf(settings, vocabulary) : [],
    backend: environment.backend ?? backend,
    check: environment.check,
  };
  return { config, outcomes };
}

function biasesOf(settings: Settings, vocabulary: SamplerVocabulary): SamplerConfig['biases'] {
  const biases = new Map<number, number>();
  for (const [id, bias] of Object.entries(settings.logit_bias)) {
    biases.set(checkToken('logit_bias', Number(id), vocabulary.size), bias === '-inf' ? -Infinity : bias);
  }
  for (const token of vocabulary.suppressedTokens ?? []) biases.set(token, -Infinity);
  if (settings.ignore_eos) for (const token of vocabulary.endTokens) biases.set(token, -Infinity);
  return Array.from(biases, ([token, bias]) => ({ token, bias }));
}

function breakersOf(settings: Settings, vocabulary: SamplerVocabulary): Breaker[] {
  const texts = settings.dry_sequence_breakers.filter((breaker) => typeof breaker === 'string');
  const tokens = settings.dry_sequence_breakers.filter((breaker) => typeof breaker === 'number');
  return [
    ...spellBreakers(texts, vocabulary),
    ...tokens.map((token) => breakerOf([checkToken('dry_sequence_breakers', token, vocabulary.size)])),
  ];
}

function checkToken(setting: string, token: number, vocabularySize: number): number {
  if (token < vocabularySize) return token;
  throw new Error(`${setting} names token ${token}, but token ids here run from 0 to ${vocabularySize - 1}`);
}
