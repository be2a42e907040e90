import { CircleAlert, CircleCheck, type LucideIcon, TriangleAlert } from 'lucide-react';
import { useState } from 'react';
import type { DoctorFinding, DoctorLevel } from '../../api/generated';
import { Button } from '../../components/Button';
import type { Tone } from '../../design/tone';
import { plural } from '../../lib/format';
import { useAction, useSnapshot } from '../gateway';
import { Dialog } from '../kit/Dialog';
import { Item, List } from '../kit/Page';
import { Prose } from '../kit/Prose';
import { ErrorCallout, Loaded } from '../kit/States';

/** The worst first. */
const LEVELS: [DoctorLevel, LucideIcon, Tone][] = [
  ['error', CircleAlert, 'red'],
  ['warning', TriangleAlert, 'amber'],
  ['ok', CircleCheck, 'green'],
];

const TITLE = 'Check this installation';

export function Doctor() {
  const [open, setOpen] = useState(false);
  return (
    <Item title={TITLE} detail="Looks for faults in Postern’s files, your policies and your clients’ configs.">
      <Button aria-label={TITLE} onClick={() => setOpen(true)}>
        Check
      </Button>
      {open && <Checkup onClose={() => setOpen(false)} />}
    </Item>
  );
}

function Checkup({ onClose }: { onClose: () => void }) {
  const checks = useSnapshot('doctor', {});
  const starts = useAction('doctor.servers', { inline: true });
  return (
    <Dialog
      wide
      title="This installation"
      closeLabel="Done"
      onClose={onClose}
      actions={
        <Button busy={starts.isPending} onClick={() => starts.mutate({})}>
          {starts.isPending ? 'Trying the servers…' : 'Try the servers'}
        </Button>
      }
    >
      <ErrorCallout error={starts.error} />
      <Loaded query={checks}>{(findings) => <Findings findings={[...(starts.data ?? []), ...findings]} />}</Loaded>
      <p className="muted small" role="status">
        {starts.data
          ? `Tried ${plural(starts.data.length, 'server')}.`
          : 'No server was started. Trying them starts each routed server, lists its tools and stops it.'}
      </p>
    </Dialog>
  );
}

function Findings({ findings }: { findings: DoctorFinding[] }) {
  return (
    <List>
      {LEVELS.flatMap(([level, Icon, tone]) =>
        findings
          .filter((finding) => finding.level === level)
          .map(({ title, fix }) => (
            <Item
              key={title}
              icon={<Icon role="img" aria-label={level} data-tone={tone} />}
              title={<Prose text={title} />}
              detail={fix && <Prose text={fix} />}
            />
          )),
      )}
    </List>
  );
}
