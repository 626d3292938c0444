import type { Command } from 'commander';
import { withServices } from './with-services.ts';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('show the hardware, back ends, self-tests, timings and paths')
    .option('--json', 'print one JSON object')
    .action(doctor);
}

async function doctor({ json }: { json?: boolean }): Promise<void> {
  const { examine } = await import('./doctor-report.ts');
  const { formatReport } = await import('./doctor-text.ts');
  // The report holds what the log would say.
  const silent = (): void => undefined;
  await withServices(async (services, signal) => {
    signal.addEventListener('abort', () => void services.engine.unload());
    const notice = services.store.notice.value;
    // A recovery by this very command has already been itemized.
    const details = services.store.recovery ? [] : (notice?.details ?? []);
    if (notice) process.stderr.write([notice.message, ...details, ''].join('\n'));
    const report = await examine(services);
    signal.throwIfAborted();
    process.stdout.write(`${json ? JSON.stringify(report) : formatReport(report)}\n`);
    const failed = report.self_tests.filter(({ passed }) => !passed);
    if (failed.length > 0) {
      throw new Error(failed.map(({ name, detail }) => `Self-test "${name}" failed: ${detail}`).join(' '));
    }
  }, silent);
}
