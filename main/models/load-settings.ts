import { withChange, type LoadChange } from '../../contract/load-options.ts';
import { inTransaction, type Database } from '../store/sqlite/database.ts';
import { readModelLoad, saveModelLoad } from '../store/tables/model-load.ts';
import { messageOf } from '../support/errors.ts';

/** Ollama's templates are Go's, whose fields begin with a dot. */
const GO_TEMPLATE = /\{\{-?\s*((if|range)\s+)?\.[A-Z]/;

/** Changes the load options of one model. What cannot work is refused, and then nothing is saved. */
export async function changeLoad(database: Database, model: string, change: LoadChange): Promise<void> {
  if (change.set?.chatTemplate !== undefined) await checkTemplate(change.set.chatTemplate);
  inTransaction(database, () => {
    saveModelLoad(database, model, withChange(readModelLoad(database, model), change));
  });
}

async function checkTemplate(template: string): Promise<void> {
  const { ChatTemplate } = await import('../engine/chat-template/chat-template.ts');
  try {
    new ChatTemplate({ chatTemplate: null, bosText: '<s>', eosText: '</s>' }, template);
  } catch (error) {
    const cause = GO_TEMPLATE.test(template)
      ? 'this is a Go template, as Ollama writes them, and Gesso takes Jinja'
      : messageOf(error).replace(/\.$/, '');
    throw new Error(`Not saved: ${cause}.`, { cause: error });
  }
}
