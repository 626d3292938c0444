import { mockServer } from '../../inference/remotes/mock-server.ts';
import { gesso, temporaryHome } from '../../support/home.ts';

/** A data folder with a remote model, whose server shows these tests exactly what a model was given. */
export async function listeningModel() {
  const [server, home] = [await mockServer('vllm'), temporaryHome()];
  const { stdout } = await gesso(['remote', 'add', server.url], { home });
  return { home, model: stdout.trim(), heard: () => server.bodies.at(-1)?.messages };
}
