import type { Command } from 'commander';
import { formatBytes, formatCount } from '../../../contract/format.ts';
import type { Report } from './doctor-report.ts';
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

type Row = [label: string, value: string | null];

const LABEL_WIDTH = 12;

/** The report for a person to read, or to paste into a bug report. */
export function formatReport(report: Report): string {
  const { hardware, versions, paths, backend } = report;
  return [
    section('Hardware', [
      ['System', hardware.system],
      ['Processor', `${hardware.cpu}, ${formatCount(hardware.cores, 'logical core')}`],
      ['Memory', formatBytes(hardware.memory_bytes)],
      ['GPU', backend && describeGpus(backend)],
      ['Back end', backend && `${backend.name}, ${formatCount(backend.threads, 'thread')} by default`],
    ]),
    section('Versions', [
      ['Gesso', versions.gesso],
      ['Node', versions.node],
      ['llama.cpp', versions.llama_cpp],
      ['SQLite', versions.sqlite],
    ]),
    section('Paths', [
      ['Data', paths.data],
      ['Database', paths.database],
      ['Keys', paths.keys],
      ['Models', paths.models],
      ['Log', paths.log],
      ['Addon', paths.addon],
      ['llama.cpp', paths.llama_cpp],
    ]),
    section('Model', modelRows(report.model)),
    section(
      'Dispatch',
      report.dispatch.map(({ level, message }) => [level, message]),
    ),
    section(
      'Self-tests',
      report.self_tests.map(({ name, passed, detail }) => [
        passed ? 'passed' : 'FAILED',
        `${name}: ${detail}`,
      ]),
    ),
    timingSection(report.timings),
  ]
    .filter((text) => text !== '')
    .join('\n\n');
}

function describeGpus({ gpus, gpu_memory_bytes }: NonNullable<Report['backend']>): string {
  return gpus.length === 0 ? 'none in use' : `${gpus.join(', ')} (${formatBytes(gpu_memory_bytes)})`;
}

function modelRows(model: Report['model']): Row[] {
  if (!model) return [['Name', 'none loaded']];
  return [
    ['Name', model.name],
    ['Runs on', `${model.backend}, ${formatCount(model.threads, 'thread')}`],
    ['GPU layers', `${model.gpu_layers} of ${model.total_layers}`],
    ['Context', formatCount(model.context_length, 'token')],
    ['Logits', model.logits === 'in-place' ? 'read in place' : 'copied'],
  ];
}

function timingSection(timings: Report['timings']): string {
  const [first] = timings;
  if (!first) return '';
  const rows = timings.map(({ name, token_us, canvas_us }): Row => {
    const token = `${token_us.toFixed(0).padStart(6)} µs a token`;
    return [
      name,
      `${token} ${(canvas_us / 1000).toFixed(2).padStart(9)} ms for ${first.canvas_rows} rows of a canvas`,
    ];
  });
  return section(`Sampling from ${formatCount(first.vocabulary_size, 'logit')}`, rows);
}

function section(title: string, rows: Row[]): string {
  const lines = rows.flatMap(([label, value]) =>
    value === null ? [] : `  ${label.padEnd(LABEL_WIDTH)}${value}`,
  );
  return lines.length === 0 ? '' : [title, ...lines].join('\n');
}
