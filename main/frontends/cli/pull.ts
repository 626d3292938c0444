import type { Command } from 'commander';
import { transferReporter } from './progress.ts';
import { withServices } from './with-services.ts';

export function addPullCommand(program: Command): void {
  program
    .command('pull')
    .description('add a model to the library, and print its name')
    .argument('<model>', 'hf:owner/repo[:QUANT], a Hugging Face address, a GGUF file or a safetensors folder')
    .action((reference: string) =>
      withServices(async ({ library }, signal) => {
        try {
          const model = await library.resolve(reference, { signal, onProgress: transferReporter() });
          process.stdout.write(`${model.name}\n`);
        } catch (error) {
          if (signal.aborted) process.stderr.write('Stopped. Run the same command to carry on.\n');
          throw error;
        }
      }),
    );
}
