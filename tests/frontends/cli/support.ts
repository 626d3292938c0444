import { mockServer } from '../../inference/remotes/mock-server.ts';
import { gesso, temporaryHome } from '../../support/home.ts';

/** A data folder with a remote model, whose server shows these tests exactly what a model was given. */
export async function listeningModel(owner = 'vllm', pages = {}) {
  const [server, home] = [await mockServer(owner, pages), temporaryHome()];
  const { stdout } = await gesso(['remote', 'add', server.url], { home });
  return { home, model: stdout.trim(), heard: () => server.bodies.at(-1)?.messages };
}
