import { expect, it } from 'vitest';
import { gesso, temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';
import { testServices } from '../../support/services.ts';

it('describes the machine with no model, and passes', async () => {
  const home = temporaryHome();
  const { code, stdout, stderr } = await gesso(['doctor'], { home });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain(home);
  expect(stdout).toMatch(/Back end +(cpu|metal|cuda|vulkan)/);
  expect(stdout).toMatch(/passed +sampler/);
  expect(stdout).toMatch(/passed +kernels\.products: .*Q4_K[^]*passed +kernels\.attention/);
  expect(stdout).toContain('none loaded');
});

it('loads a model of the library, and says where it runs', async () => {
  const { home, model } = await testServices();
  const { code, stdout } = await gesso(['doctor', '--json'], { home });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    paths: { data: home },
    versions: { node: expect.stringMatching(/^24\./) },
    model: { name: model, context_length: 65_536, logits: 'in-place' },
  });
});

it('still reports when a self-test fails, and exits non-zero with the cause', async () => {
  const { home, library, preferences } = await testServices();
  const broken = await randomModel('mamba', { metadata: { 'general.architecture': 'unheard-of' } });
  preferences.update({ model: (await library.resolve(broken)).name });
  const { code, stdout, stderr } = await gesso(['doctor'], { home });
  expect(code).toBe(1);
  expect(stdout).toMatch(/FAILED +model: .*unheard-of/);
  expect(stderr).toMatch(/^gesso: Self-test "model" failed: .*unheard-of.*\n$/);
});
