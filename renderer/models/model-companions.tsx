import { Fragment, type ReactNode } from 'react';
import type { LoadPlan } from '../../contract/engine.ts';
import { formatBytes } from '../../contract/format.ts';
import { LOAD_OPTIONS, loadValue, type LoadOptions } from '../../contract/load-options.ts';
import { DRAFTER_NAMES, type Model, type ModelDrafter, type ModelProjector } from '../../contract/models.ts';
import { isUnderWay } from '../../contract/transfers.ts';
import { Button } from '../components/button.tsx';
import { Notices } from '../components/notice.tsx';
import { addModel } from '../state/model-actions.ts';
import { useTransfers } from '../state/transfers.ts';
import { useAnswer } from '../state/use-answer.ts';

const fileName = (path: string): string => path.replace(/^.*[/\\]/, '');

function describeProjector(
  { path, bytes }: ModelProjector,
  { model: { foundIn }, load, plan }: Props,
): string {
  if (path === null) return 'It has no projector, so it cannot see images.';
  // Ollama names a file by its hash.
  const projector = `${foundIn === 'ollama' ? 'Ollama’s projector' : `the projector ${fileName(path)}`} (${formatBytes(bytes)})`;
  if (!loadValue(load, 'vision'))
    return `It has ${projector}, which is unused while ${LOAD_OPTIONS.vision.label} is off.`;
  return plan && plan.parts.projector.ram + plan.parts.projector.vram === 0
    ? `It would load without ${projector}, which does not fit in memory or cannot be opened.`
    : `It sees images through ${projector}.`;
}

function describeDrafter({ kind, path }: ModelDrafter, load: LoadOptions): string {
  if (kind === null) return load.draftModel === undefined ? 'It has no drafter to speed up its replies.' : '';
  const place = path === null ? 'in its own file' : `in ${fileName(path)}`;
  const has = `It has ${DRAFTER_NAMES[kind]} ${place}`;
  if (!loadValue(load, 'speculation'))
    return `${has}, which is unused while ${LOAD_OPTIONS.speculation.label} is off.`;
  if (load.draftModel !== undefined) return `${has}, but the chosen draft model is used instead.`;
  return `${has}, which guesses ahead to speed up its replies.`;
}

interface Props {
  model: Model;
  load: LoadOptions;
  plan: LoadPlan | undefined;
  /** The download shows on the screen behind. */
  onDownload: () => void;
}

/** Which projector and drafter a model has. A download that lacks one can ask its repository again. */
export function Companions(props: Props): ReactNode {
  const { model, load, onDownload } = props;
  const { name, source, managed } = model;
  // They are asked for again whenever a download ends, since that may have been theirs.
  const running = useTransfers().filter(isUnderWay).length;
  const { value } = useAnswer(`${name} ${model.projector} ${running}`, ({ models }) =>
    Promise.all([models.projector({ name }), models.drafter({ name })]),
  );
  if (!value) return null;
  const [projector, drafter] = value;
  const lines = [
    {
      ...projector,
      noun: 'projector',
      has: projector.path !== null,
      text: describeProjector(projector, props),
    },
    { ...drafter, noun: 'drafter', has: drafter.kind !== null, text: describeDrafter(drafter, load) },
  ];
  return (
    <div className="flex flex-col gap-1.5">
      {lines.map(({ noun, has, text, unused }) => (
        <Fragment key={noun}>
          <div className="flex items-center justify-between gap-3">
            <p className="min-w-0 wrap-anywhere text-muted select-text">{text}</p>
            {!has && managed && source !== null && (
              <Button
                onClick={() => {
                  addModel(source);
                  onDownload();
                }}
              >
                Find a {noun}
              </Button>
            )}
          </div>
          <Notices level="warning" texts={unused} />
        </Fragment>
      ))}
    </div>
  );
}
