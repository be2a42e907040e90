import { Activity, FileCode, Package, ScanSearch } from 'lucide-react';
import type { PolicyOrigin, PolicyTemplate } from '../../api/generated';
import { Button } from '../../components/Button';
import { Visible } from '../../components/Visible';
import { dateAndTime, listOf } from '../../lib/format';
import { EntryList } from '../clients/EntryList';
import { useClientName } from '../clients/useClients';
import { useAction, useGateway } from '../gateway';
import { ButtonLink } from '../kit/Link';
import { Item, List, Scroll, Section } from '../kit/Page';
import { Prose } from '../kit/Prose';
import { Callout } from '../kit/States';
import { draftPack, openEditor } from '../policy/drafts';
import { activityPath, navigate, policyPath } from '../route';
import { ProxyUrls } from './ProxyUrls';
import { ServerFacts } from './ServerFacts';
import { SignInSection } from './SignIn';
import type { KnownServer } from './useServers';
import { WithRecord } from './WithRecord';

const ORIGINS: Record<PolicyOrigin, string> = {
  own: 'It has a policy of its own',
  default: 'It follows your default policy',
  preset: 'It follows the balanced preset',
};

export function SummaryTab({ server: { name, summary, entries, remote, record } }: { server: KnownServer }) {
  const clientName = useClientName();
  const sentence = useGateway('clients.sentences', {}).data?.find(({ server }) => server === name)?.sentence;
  const connected = summary?.connected.map(clientName) ?? [];
  const lastSeen = summary?.last_seen ? `Last connected ${dateAndTime(summary.last_seen)}` : 'It has not connected yet';
  const onlyScanned = record && !summary?.last_seen && connected.length + entries.length === 0;
  return (
    <Scroll>
      <List>
        <Item
          icon={<FileCode data-tone={summary?.policy_problem ? 'red' : undefined} />}
          title={
            summary?.policy_problem ? (
              <Prose text={`Its policy does not load: ${summary.policy_problem}`} />
            ) : summary ? (
              ORIGINS[summary.policy]
            ) : (
              'It follows the default policy'
            )
          }
          detail={sentence && !summary?.policy_problem && <Visible text={sentence} />}
        >
          <ButtonLink small to={policyPath(name)}>
            Edit the policy
          </ButtonLink>
        </Item>
        <Item
          icon={<Activity />}
          title={<Visible text={connected.length > 0 ? `Connected to ${listOf(connected)}` : lastSeen} />}
        >
          <ButtonLink small to={activityPath({ server: name })}>
            See its calls
          </ButtonLink>
        </Item>
        {onlyScanned && <ForgetScan server={name} />}
        {record?.offer && <PackOffer server={name} pack={record.offer} />}
      </List>
      {summary?.failure && (
        <Callout
          tone="red"
          title={<Visible text={`It stopped on ${dateAndTime(summary.failure.time)}: ${summary.failure.status}`} />}
        >
          <pre>
            <Visible text={summary.failure.stderr} multiline />
          </pre>
        </Callout>
      )}
      {entries.length > 0 && (
        <Section title="Clients">
          <EntryList by="client" entries={entries} />
        </Section>
      )}
      {remote && <SignInSection remote={remote} />}
      <WithRecord server={name}>
        {(record) => <ServerFacts stored={record} configured={entries.length > 0} />}
      </WithRecord>
      <ProxyUrls server={name} />
    </Scroll>
  );
}

function PackOffer({ server, pack: { name, summary } }: { server: string; pack: PolicyTemplate }) {
  const decline = useAction('records.decline_pack');
  return (
    <Item icon={<Package data-tone="accent" />} title={`The ${name} pack fits this server`} detail={summary}>
      <Button size="small" variant="quiet" onClick={() => decline.mutate({ server })}>
        No thanks
      </Button>
      <Button size="small" onClick={() => openEditor(server, draftPack(server, name))}>
        Review the pack
      </Button>
    </Item>
  );
}

function ForgetScan({ server }: { server: string }) {
  const forget = useAction('servers.forget', { onDone: () => navigate('/servers') });
  return (
    <Item icon={<ScanSearch />} title="It was only scanned, and is in no client’s config">
      <Button size="small" busy={forget.isPending} onClick={() => forget.mutate({ server })}>
        Remove its record
      </Button>
    </Item>
  );
}
