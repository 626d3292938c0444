import { loadOptionsSchema } from '../../contract/load-options.ts';
import type { SamplerBackend } from './types.ts';

const BACKENDS = loadOptionsSchema.shape.sampler.unwrap().options;

/** What GESSO_SAMPLER and GESSO_SAMPLER_CHECK ask for. Throws if either has a value that means nothing. */
export function samplerEnvironment(): { backend: SamplerBackend | undefined; check: boolean } {
  return { backend: backendNamed(process.env.GESSO_SAMPLER), check: isOn(process.env.GESSO_SAMPLER_CHECK) };
}

function backendNamed(name = ''): SamplerBackend | undefined {
  if (name === '') return undefined;
  const backend = BACKENDS.find((known) => known === name);
  if (backend) return backend;
  throw new Error(`GESSO_SAMPLER=${name} is not a sampler. Use one of ${BACKENDS.join(', ')}, or unset it.`);
}

function isOn(value = ''): boolean {
  if (value === '' || value === '0' || value === '1') return value === '1';
  throw new Error(`GESSO_SAMPLER_CHECK=${value} is not understood. Use 1 or 0, or unset it.`);
}
