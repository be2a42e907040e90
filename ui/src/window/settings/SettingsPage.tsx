import type { Notifications, Settings } from '../../api/generated';
import { type Option, Select } from '../../components/Field';
import { Visible } from '../../components/Visible';
import { count, plural } from '../../lib/format';
import { useSurvey } from '../clients/useClients';
import { useGateway } from '../gateway';
import { Switch } from '../kit/Controls';
import { FilePath } from '../kit/FilePath';
import { ButtonLink } from '../kit/Link';
import { Item, List, Page, Scroll, Section } from '../kit/Page';
import { Loaded } from '../kit/States';
import { Troubles } from '../kit/Troubles';
import { policyPath } from '../route';
import { Doctor } from './Doctor';
import { Quit } from './Quit';
import { Rehearse } from './Rehearse';
import { Remembered } from './Remembered';
import { RemoveEverywhere } from './RemoveEverywhere';
import { StartAtLogin } from './StartAtLogin';
import { Uninstall } from './Uninstall';
import { useChangeSettings } from './useSettings';
import { VerifyLog } from './VerifyLog';

export function SettingsPage() {
  const status = useGateway('status', {}).data;
  return (
    <Page title="Settings">
      <Loaded query={useGateway('settings.get', {})}>
        {(settings) => (
          <Scroll narrow>
            <Troubles page="settings" />
            <Section title="General">
              <List>
                <StartAtLogin />
                <Rehearse />
                <Item title="Default policy" detail="Applies to every server that has no policy of its own.">
                  <ButtonLink to={policyPath(null)} aria-label="Edit the default policy">
                    Edit
                  </ButtonLink>
                </Item>
                <Doctor />
              </List>
            </Section>
            <NotificationSettings notifications={settings.notifications} />
            <Waits settings={settings} />
            <Retention settings={settings} />
            <Remembered />
            <Section title="Leaving">
              <List>
                <Quit />
                <RemoveEverywhere />
                {status && <Uninstall home={status.home} />}
              </List>
            </Section>
            {status && (
              <p className="muted small">
                Postern {status.version} keeps its policies and its log in <FilePath path={status.home} />
              </p>
            )}
          </Scroll>
        )}
      </Loaded>
    </Page>
  );
}

const NOTIFICATIONS = [
  ['denials', 'Denied calls', 'Merged by server and rule each minute.'],
  ['approvals', 'Calls that wait for you', 'The popup appears either way.'],
  ['alerts', 'Alerts', 'A broken or loosened policy, or a server that changed its tools.'],
] as const;

function NotificationSettings({ notifications }: { notifications: Notifications }) {
  const change = useChangeSettings();
  return (
    <Section title="Notifications">
      <List>
        {NOTIFICATIONS.map(([kind, title, detail]) => (
          <Item key={kind} title={title} detail={detail}>
            <Switch
              label={title}
              checked={notifications[kind]}
              onChange={(on) => change.mutate((saved) => ({ notifications: { ...saved.notifications, [kind]: on } }))}
            />
          </Item>
        ))}
      </List>
    </Section>
  );
}

/** The usual amounts, and the one in force if it was written by hand. */
function amounts(usual: number[], current: number | null | undefined, label: (amount: number) => string) {
  const all = [...new Set([...usual, current ?? []].flat())].sort((a, b) => a - b);
  return all.map((amount): Option<number> => [amount, label(amount)]);
}

const UNSET = -1;

interface WaitProps {
  label: string;
  unset: string;
  seconds: number | null | undefined;
  onChange: (seconds: number | null) => void;
}

function Wait({ label, unset, seconds, onChange }: WaitProps) {
  const inWords = (seconds: number) =>
    seconds >= 60 && seconds % 60 === 0 ? plural(seconds / 60, 'minute') : plural(seconds, 'second');
  return (
    <Select
      label={label}
      value={seconds ?? UNSET}
      options={[[UNSET, unset], ...amounts([15, 30, 50, 120, 300, 600], seconds, inWords)]}
      onChange={(chosen) => onChange(chosen === UNSET ? null : chosen)}
    />
  );
}

function Waits({ settings }: { settings: Settings }) {
  const change = useChangeSettings();
  const found = useSurvey().data?.clients.filter((client) => client.found) ?? [];
  const names = new Map([
    ...Object.keys(settings.client_wait_seconds).map((id) => [id, id] as const),
    ...found.map(({ id, name }) => [id, name] as const),
  ]);
  const setWait = (client: string, seconds: number | null) =>
    change.mutate(({ client_wait_seconds: { [client]: _, ...others } }) => ({
      client_wait_seconds: seconds === null ? others : { ...others, [client]: seconds },
    }));
  return (
    <Section title="Waiting for your answer">
      <List>
        <Item title="Hold a call for" detail="Then the agent is told to try later, and the request stays in the inbox.">
          <Wait
            label="Hold a call for"
            unset="What the client allows"
            seconds={settings.approval_wait_seconds}
            onChange={(approval_wait_seconds) => change.mutate(() => ({ approval_wait_seconds }))}
          />
        </Item>
        {[...names].sort().map(([id, name]) => (
          <Item key={id} title={<Visible text={name} />}>
            <Wait
              label={`Hold a call from ${name} for`}
              unset="As above"
              seconds={settings.client_wait_seconds[id]}
              onChange={(seconds) => setWait(id, seconds)}
            />
          </Item>
        ))}
      </List>
    </Section>
  );
}

function Retention({ settings: { retention_days: days, retention_megabytes: megabytes } }: { settings: Settings }) {
  const change = useChangeSettings();
  const size = useGateway('log.size', {}).data;
  const usage = size && (
    <span className="muted small">
      {plural(size.calls, 'call')}, {(size.bytes / 1e6).toFixed(1)} MB
    </span>
  );
  return (
    <Section title="Log" actions={usage}>
      <List>
        <Item title="Keep calls for" detail="Older calls are deleted.">
          <Select
            label="Keep calls for"
            value={days}
            options={amounts([7, 30, 90, 180, 365], days, (days) => plural(days, 'day'))}
            onChange={(retention_days) => change.mutate(() => ({ retention_days }))}
          />
        </Item>
        <Item title="Keep at most" detail="Past this size, the oldest calls are deleted.">
          <Select
            label="Keep at most"
            value={megabytes}
            options={amounts([100, 250, 500, 1000, 5000], megabytes, (size) => `${count(size)} MB`)}
            onChange={(retention_megabytes) => change.mutate(() => ({ retention_megabytes }))}
          />
        </Item>
        <VerifyLog />
      </List>
    </Section>
  );
}
