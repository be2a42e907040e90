import { useState } from 'react';
import { Button } from '../../components/Button';
import { plural } from '../../lib/format';
import { idsOf } from '../clients/ChangeDialog';
import { Leftovers, Plan } from '../clients/Report';
import { call, command, useSnapshot, useTask } from '../gateway';
import { Dialog } from '../kit/Dialog';
import { FilePath } from '../kit/FilePath';
import { Item } from '../kit/Page';
import { ErrorCallout, Loaded } from '../kit/States';

export function Uninstall({ home }: { home: string }) {
  const [open, setOpen] = useState(false);
  return (
    <Item title="Uninstall" detail="Restores every entry, stops Postern and no longer starts it at login.">
      <Button onClick={() => setOpen(true)}>Uninstall…</Button>
      {open && <UninstallDialog home={home} onClose={() => setOpen(false)} />}
    </Item>
  );
}

function UninstallDialog({ home, onClose }: { home: string; onClose: () => void }) {
  const plan = useSnapshot('clients.plan', { action: 'unprotect' });
  const uninstall = useTask(
    async (ids: string[]) => {
      const applied = await call('clients.apply', { action: 'unprotect', ids });
      // Quitting would hide an entry that still leads through Postern.
      return applied.changes.length < ids.length ? applied : command<null>('uninstall');
    },
    { inline: true },
  );
  if (uninstall.data) {
    return (
      <Dialog title="Not every entry could be restored" onClose={onClose}>
        <p className="muted">Postern is still running. Deal with these, then uninstall again.</p>
        <Leftovers report={uninstall.data} />
      </Dialog>
    );
  }
  return (
    <Dialog
      wide
      title="Uninstall Postern"
      onClose={onClose}
      actions={
        <Button
          variant="danger"
          disabled={!plan.data}
          busy={uninstall.isPending}
          onClick={() => plan.data && uninstall.mutate(idsOf(plan.data))}
        >
          Uninstall and quit
        </Button>
      }
    >
      <ErrorCallout error={uninstall.error} />
      <Loaded query={plan}>
        {(report) => (
          <>
            <p className="muted">
              {report.changes.length > 0 &&
                `This restores ${plural(report.changes.length, 'entry', 'entries')}; restart your clients afterwards. `}
              Your policies, log and backups stay in <FilePath path={home} />
            </p>
            <Plan report={report} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
