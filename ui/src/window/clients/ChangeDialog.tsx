import type { ConfigAction, ConfigReport, ConfigRequest } from '../../api/generated';
import { Button } from '../../components/Button';
import { listOf, plural } from '../../lib/format';
import { call, useAction, useSnapshot } from '../gateway';
import { Dialog } from '../kit/Dialog';
import { ErrorCallout, Loaded } from '../kit/States';
import { toast, toastError } from '../kit/Toasts';
import { hasLeftovers, Leftovers, Plan } from './Report';

const WORDS = {
  protect: { title: 'Put Postern in front', button: 'Protect', done: 'routed through Postern', opposite: 'unprotect' },
  unprotect: { title: 'Restore the original entries', button: 'Restore', done: 'restored', opposite: 'protect' },
} as const;

export const idsOf = ({ changes }: ConfigReport) => changes.map(({ entry }) => entry.id);

export const restartAdvice = ({ restart }: ConfigReport) =>
  restart.length > 0 ? `Restart ${listOf(restart)} to take up the change.` : '';

/** Takes back the changes to some entries, and fails with whatever could not be. */
export async function undoChanges(opposite: ConfigAction, ids: string[]) {
  const { problems, skipped } = await call('clients.apply', { action: opposite, ids });
  const failures = [
    ...problems.map(({ config, message }) => `${config}: ${message}`),
    ...skipped.map(({ entry, reason }) => `${entry.server}: ${reason}`),
  ];
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

/** Shows what protecting or restoring would edit, and then edits exactly that. */
export function ChangeDialog({ request, onClose }: { request: ConfigRequest; onClose: () => void }) {
  const { title, button, done, opposite } = WORDS[request.action];
  const plan = useSnapshot('clients.plan', request);
  const summary = (report: ConfigReport) =>
    `${plural(report.changes.length, 'entry', 'entries')} ${done}. ${restartAdvice(report)}`;
  const apply = useAction('clients.apply', {
    inline: true,
    onDone(report) {
      if (report.skipped.length + report.problems.length > 0) return;
      toast(summary(report), { undo: () => undoChanges(opposite, idsOf(report)).catch(toastError) });
      onClose();
    },
  });

  if (apply.data && hasLeftovers(apply.data)) {
    return (
      <Dialog title="Not everything could be changed at once" onClose={onClose}>
        {apply.data.changes.length > 0 && <p>{summary(apply.data)}</p>}
        <Leftovers report={apply.data} />
      </Dialog>
    );
  }
  const ids = plan.data ? idsOf(plan.data) : [];
  return (
    <Dialog
      wide
      title={title}
      onClose={onClose}
      actions={
        <Button
          variant="primary"
          disabled={ids.length === 0}
          busy={apply.isPending}
          onClick={() => apply.mutate({ action: request.action, ids })}
        >
          {button}
        </Button>
      }
    >
      <ErrorCallout error={apply.error} />
      <Loaded query={plan}>
        {(report) => (
          <>
            <p className="muted">
              {ids.length > 0
                ? 'Only these lines change, and each file is backed up first.'
                : 'There is nothing to change.'}
            </p>
            <Plan report={report} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
