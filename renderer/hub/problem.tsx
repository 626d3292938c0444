import { CircleAlert, Hourglass, KeyRound, Lock, WifiOff, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration } from '../../contract/format.ts';
import type { HubProblem } from '../../contract/hub.ts';
import { Button } from '../components/button.tsx';
import { useNow } from '../components/use-now.ts';
import { HubLink } from './hub-link.tsx';
import { TokenForm } from './token-form.tsx';

const STATES: Record<HubProblem['kind'], { Icon: LucideIcon; title: string; needsToken?: true }> = {
  offline: { Icon: WifiOff, title: 'Hugging Face cannot be reached' },
  limited: { Icon: Hourglass, title: 'Hugging Face asks for a pause' },
  gated: { Icon: Lock, title: 'Its authors ask you to accept their terms', needsToken: true },
  missing: { Icon: Lock, title: 'This model is private, or gone', needsToken: true },
  token: { Icon: KeyRound, title: 'Hugging Face does not accept your token', needsToken: true },
  other: { Icon: CircleAlert, title: 'That did not work' },
};

function Countdown({ until }: { until: number }): ReactNode {
  const time = useNow(1000);
  return (
    <span aria-live="off" className="tabular-nums">
      {until > time
        ? `It answers again in ${formatDuration((until - time) / 1000)}.`
        : 'You can try again now.'}
    </span>
  );
}

interface Props {
  problem: HubProblem;
  repo?: string;
  onRetry: () => void;
}

function Explanation({ problem: { kind, message, retryAt }, repo }: Omit<Props, 'onRetry'>): ReactNode {
  if (kind === 'gated' && repo !== undefined) {
    return (
      <>
        Accept them on <HubLink path={repo}>the model’s page</HubLink>, and give Gesso a token of the same
        account. Some authors take a while to approve.
      </>
    );
  }
  if (kind === 'limited' && retryAt !== undefined) {
    return (
      <>
        It has had too many requests from here. <Countdown until={retryAt} />
      </>
    );
  }
  return kind === 'token' ? 'It may have expired or been revoked. Public models need none.' : message;
}

/** What went wrong with the hub, and the cure. Nothing is tried again until the user asks. */
export function Problem({ problem, repo, onRetry }: Props): ReactNode {
  const { Icon, title, needsToken } = STATES[problem.kind];
  return (
    <div className="flex animate-arrive items-start gap-3 rounded-xl bg-tint p-4">
      <Icon className="mt-0.5 text-muted" />
      <div className="flex min-w-0 flex-1 flex-col gap-3">
        <div className="flex items-start gap-4">
          <div role="alert" className="min-w-0 flex-1">
            <p className="font-medium">{title}</p>
            <p className="text-pretty wrap-anywhere text-muted select-text">
              <Explanation problem={problem} repo={repo} />
            </p>
          </div>
          <Button onClick={onRetry}>Try again</Button>
        </div>
        {needsToken && <TokenForm onChange={onRetry} />}
      </div>
    </div>
  );
}
