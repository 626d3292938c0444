import { Brackets, Feather, Mail } from 'lucide-react';
import type { ReactNode } from 'react';
import { canvasObstacle } from '../../contract/canvas.ts';
import { parseTemplate } from '../../contract/template.ts';
import { Ideas } from '../components/ideas.tsx';
import { Downloads } from '../downloads/downloads.tsx';
import { Catalogue } from '../models/catalogue.tsx';
import { useCanvasDraft } from '../state/canvas-drafts.ts';
import { COMPOSER_ID, focusOnceShown } from '../state/commands.ts';
import { useRemote } from '../state/remote.ts';
import { CanvasComposer, TEMPLATE_ID } from './canvas-composer.tsx';

/** Rows of cells, each a width and how far it has resolved. */
const ROWS = [
  ['w-7 bg-accent', 'w-4 bg-selected', 'w-10 bg-accent/35'],
  ['w-4 bg-accent/60', 'w-10 bg-accent', 'w-7 bg-selected'],
  ['w-9 bg-selected', 'w-6 bg-accent/35', 'w-3 bg-accent'],
];

/** The heading of a screen that has no canvas to show yet. */
function Motif({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="mb-3 flex flex-col items-center text-center">
      <div aria-hidden className="mb-6 flex flex-col gap-1">
        {ROWS.map((row) => (
          <div key={row.join()} className="flex gap-1">
            {row.map((cell) => (
              <span key={cell} className={`h-3 rounded-sm ${cell}`} />
            ))}
          </div>
        ))}
      </div>
      <h2 className="text-xl font-medium">{title}</h2>
      <p className="mt-2 max-w-lg text-base text-balance text-muted">{children}</p>
    </div>
  );
}

/** What stands in for a new canvas while the library has no model that can make one. */
function ModelOffers(): ReactNode {
  const catalogue = useRemote((remote) => remote.catalogue);
  return (
    <>
      <Motif title="The canvas needs a diffusion model">
        It drafts a whole passage at once and sharpens it step by step, so you can watch, and redo any part.
      </Motif>
      <Downloads />
      <Catalogue entries={catalogue.filter(({ family, fits }) => family !== 'autoregressive' && fits)} />
    </>
  );
}

const IDEAS = [
  { Icon: Feather, label: 'Write a poem', prompt: 'Write a short poem about morning fog.', template: null },
  {
    Icon: Brackets,
    label: 'Fill some gaps',
    prompt: '',
    template: 'The old painter opened the [_] to let in the morning [_], and began to mix his [_].',
  },
  {
    Icon: Mail,
    label: 'Finish a note',
    prompt: '',
    template: 'Dear Sam, thank you so much for the [_] dinner last [_]. We hope to [_] you again very [_].',
  },
];

function Start(): ReactNode {
  const { draft, model, change } = useCanvasDraft(null);
  if (!model) return <ModelOffers />;

  const ideas = IDEAS.filter(
    ({ template }) => canvasObstacle(model.family, parseTemplate(template ?? '')) === null,
  );
  const blank = draft.prompt === '' && !draft.template;
  const obstacle = canvasObstacle(model.family, []);
  return (
    <>
      {obstacle === null ? (
        <Motif title="A blank canvas">Watch the text resolve, then redo any part of it.</Motif>
      ) : (
        <Motif title="Fill in the gaps">{obstacle.replace(/^It\b/, model.name)}</Motif>
      )}
      <CanvasComposer canvasId={null} />
      <Ideas
        ideas={ideas}
        shown={blank}
        onPick={({ prompt, template }) => {
          change({ prompt, template, templateOff: false });
          focusOnceShown(template === null ? COMPOSER_ID : TEMPLATE_ID);
        }}
      />
    </>
  );
}

export function NewCanvas(): ReactNode {
  return (
    <div className="flex flex-1 overflow-y-auto">
      <div className="m-auto flex w-full max-w-column flex-col gap-4 px-4 pb-20">
        <Start />
      </div>
    </div>
  );
}
