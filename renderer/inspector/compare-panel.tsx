import { SwatchBook } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { showPresets } from '../state/view.ts';

/** Takes the place of a chat's sampling controls, which a comparison would not heed. */
export function ComparePanel(): ReactNode {
  return (
    <Placeholder icon={<SwatchBook className="size-5" />} title="Each side has a preset">
      <p>A comparison runs with the two presets that you choose. To try other settings, change a preset.</p>
      <Button onClick={showPresets}>Edit presets</Button>
    </Placeholder>
  );
}
