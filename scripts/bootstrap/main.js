// `npm start`, `npm test`, `npm run build` and `npm run package`, on a fresh clone or a built one.
import { join } from 'node:path';
import { checkBuildTools } from './build-tools.js';
import { unlinkTemporaryClone } from './git-install.js';
import { handOver, runCommand } from './hand-over.js';
import { install } from './install.js';
import { BUILT_COMMAND_LINE, ROOT } from './paths.js';

const [task = 'build', ...args] = process.argv.slice(2);
const vitest = [join(ROOT, 'node_modules', 'vitest', 'vitest.mjs'), 'run', ...args];

/** @returns {Promise<number>} the exit code */
async function main() {
  unlinkTemporaryClone(ROOT, process.env);
  checkBuildTools();
  install(ROOT);
  const built = await handOver([join(ROOT, 'scripts', 'build.ts')]);
  if (built !== 0) return built;

  if (task === 'start') return handOver([BUILT_COMMAND_LINE, ...args]);
  if (task === 'test') return handOver([...vitest, '--project=quick']);
  if (task === 'test:full') return handOver([...vitest, '--project=!platforms'], { GESSO_TEST_FULL: '1' });
  if (task.startsWith('test:')) return handOver([...vitest, task.replace('test:', '--project=')]);
  if (task === 'package') return handOver([join(ROOT, 'scripts', 'package.ts'), ...args]);
  return 0;
}

await runCommand(main);
