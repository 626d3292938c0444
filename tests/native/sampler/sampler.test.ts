import { describe, expect, test } from 'vitest';
import { FULL } from '../../support/full.ts';
import { host, names, run, TIMEOUT } from './program.ts';

describe('on this CPU', () => {
  test.for(names.map((name) => [name.replaceAll('_', ' '), name] as const))(
    '%s',
    { timeout: TIMEOUT },
    ([, name]) => {
      expect(run(host, FULL ? 'full' : 'quick', name)).toContain(`ok ${name}`);
    },
  );
});
