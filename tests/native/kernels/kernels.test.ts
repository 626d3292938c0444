import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openBuild } from '../../../main/engine/process/hardware/build.ts';
import { FULL } from '../../support/full.ts';
import { build, buildWithGgml, namesIn, run, TIMEOUT } from './program.ts';

const { folder } = await openBuild(false);
const libraries = readdirSync(folder).filter((name) => /^(lib)?(llama|ggml|ggml-base)\./.test(name));
const variables = { GESSO_TEST_LIBRARIES: libraries.map((name) => join(folder, name)).join('\n') };

describe.for([
  { where: 'alone', program: await build('host') },
  { where: 'inside ggml', program: await buildWithGgml() },
])('the kernels $where', ({ program }) => {
  test.for(namesIn(program).map((name) => [name.replaceAll('_', ' '), name] as const))(
    '%s',
    { timeout: TIMEOUT },
    ([, name]) => {
      expect(run(program, [FULL ? 'full' : 'quick', name], variables)).toContain(`ok ${name}`);
    },
  );
});
