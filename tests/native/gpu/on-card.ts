// Builds the two programs that test and time the kernels on a real NVIDIA card, and prints their paths.
import { runScript } from '../../../scripts/support/script.ts';
import { buildGpuTests, buildGpuTuner } from './support/programs.ts';

await runScript(async () => {
  process.stdout.write(`${await buildGpuTests()}\n${await buildGpuTuner()}\n`);
});
