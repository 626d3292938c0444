import type { Command } from 'commander';
import { formatBytes } from '../../../contract/format.ts';
import { bytesHeld } from '../../../contract/trash.ts';
import type { Services } from '../../services/services.ts';
import { withServicesOnFullDisk } from './with-services.ts';

export function addRmCommand(program: Command): void {
  program
    .command('rm')
    .description(
      'remove a model at once, without the Trash; a file of your own, or of another app’s, stays where it is',
    )
    .argument('<name>', 'its name, as `gesso models` lists it')
    .action((name: string) =>
      withServicesOnFullDisk(
        async (services) => void process.stdout.write(`${await remove(services, name)}\n`),
        async (services) => {
          await remove(services, name);
        },
      ),
    );
}

/** Returns what to say. It writes nothing before a model's files are gone, so that it works on a full disk. */
async function remove({ library, remotes, trash, removeModel }: Services, name: string): Promise<string> {
  const remote = remotes.find(name);
  if (remote) {
    throw new Error(
      `${remote.name} is on another machine. \`gesso remote rm ${remote.engine}\` removes its engine.`,
    );
  }
  const isNamed = (other: { name: string }): boolean => other.name.toLowerCase() === name.toLowerCase();
  const listed = library.models.value.find(isNamed);
  const trashed = trash.list.value.filter((item) => item.kind === 'model' && item.bytes > 0 && isNamed(item));
  if (!listed && trashed.length > 0) {
    await trash.erase(trashed);
    return `Erased ${name} from the Trash, with its files (${formatBytes(bytesHeld(trashed))}).`;
  }
  if (!listed || listed.foundIn) await library.finder.scan();
  const model = library.describe(name);
  await removeModel(model.name);
  return model.managed
    ? `Removed ${model.name} and deleted its files (${formatBytes(model.bytes)}).`
    : `Removed ${model.name} from the library. ${model.path} is untouched.`;
}
