import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';

const EXAMPLE = `
Example:
  echo '{"logits": [2, 1.5, "-inf"], "settings": {"top_k": 2}, "draws": 1000}' | gesso sample`;

export function addSampleCommand(program: Command): void {
  program
    .command('sample')
    .description('Run the sampler alone: one JSON object a line in, one out.')
    .addHelpText('after', EXAMPLE)
    .action(sample);
}

async function sample(): Promise<void> {
  const { samplerEnvironment } = await import('../../sampler/environment.ts');
  const { answerLine } = await import('./survey.ts');
  // A bad variable is the command's failure, not that of any one line.
  samplerEnvironment();
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (line.trim() === '') continue;
    if (!process.stdout.write(`${JSON.stringify(answerLine(line.trim()))}\n`))
      await once(process.stdout, 'drain');
  }
}
